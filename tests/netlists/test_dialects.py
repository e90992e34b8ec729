"""PSpice's and LTspice's cards give, in ngspice, the voltages that their own manuals define."""

import math

import pytest

from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.support.errors import ToolError
from foveate_spice.ir.deck import Deck
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.tech.vendor.enclosure import enclosed


def output(cards):
    """With 2 V on the pin in+, −3 V on in-, and 1 kΩ on the output."""
    text = f".SUBCKT A/B-1 in+ in- out\n{cards.replace(' / ', chr(10))}\n.ENDS other"
    part = Subcircuit("opamp", "A/B-1", ("plus", "minus", "out"), text)
    bench = Deck("A dialect")
    bench.source("p", 2)
    bench.source("m", -3)
    bench.resistor("load", "out", "0", 1e3)
    bench.instance("part", enclosed(part), "p", "m", "out")
    bench.transient(1e-6, 2e-6)
    return run_bench(bench, 60).volts(["out"])[-1, 0]


def divided(ohms):
    return 2 * 1e3 / (1e3 + ohms)


@pytest.mark.parametrize(
    ("formula", "volts"),
    [
        ("IF(V(in+) > 1 & V(in-) > 1, 4, IF(V(in+,in-) == 5 | V(in-) > 0, 6, 7))", 6),
        ("IF(~(V(in+) > 3), 1, 2)", 1),
        ("LIMIT(V(in-), -1, 1) + LIMIT(V(in+), 10m, -10m)", -0.99),
        ("PWR(V(in-), 3) + 2*PWRS(V(in-), 2)", 9),
        ("STP(V(in+)) + 2*STP(V(in-)) + ARCTAN(V(in+))", 1 + math.atan(2)),
        ("TEMP + 1000*VT + 2*{PI}", 27 + 25.865 + 2 * math.pi),
        ("TABLE(V(in+), 0, 0, 4, 1) + TABLE(V(in-), 0, 10, 4, 20)", 10.5),
        ("V(in+)**2 + -1.5", 2.5),
    ],
)
def test_a_formula(formula, volts):
    assert output(f"E1 out 0 VALUE {{ {formula} }}") == pytest.approx(volts, rel=1e-6)


@pytest.mark.parametrize(
    ("cards", "volts"),
    [
        ("E1 out 0 TABLE {V(in+)} = (0,0) (4,2) (4.1,5)", 1),
        ("G1 0 out TABLE { V(in+, in-) } ((-1,-1m)((0,0)(1.0,3M))", 3),
        (".PARAM top=4 / E1 out 0 TABLE {V(in+)} = (0,0) ({top},{2*top})", 4),
        ("E1 out 0 POLY (2),(in+,0),(in-,0),1,2,1", 2),
        (".PARAM k=2 / E1 out 0 POLY(1) (in+,0) 0 {k*2}", 8),
        (".PARAM a=2, b={IF(a>1,LIMIT(9,0,3),0)}, temp=5 / V1 out 0 {a*b + temp}", 11),
        (".FUNC stp(x) {7} / E1 out 0 VALUE={stp(V(in+))}", 7),
        ("X1 out in PARAMS: a=2, b=3 / .SUBCKT in o PARAMS:a=1,b=1 / V1 o 0 {a*b} / .ENDS", 6),
        ("R1 in+ $N_0001 500 / R2 $N_0001 out 500 TC 1m 1u", divided(1e3)),
        ("R1 in+ out quiet 1k TC=1m,1u / .MODEL quiet RES(R=3 DEV 5% T_ABS=-273.15)", divided(3e3)),
        ("R1 in+ out hot {1k} / .MODEL hot RES TC1=0.01 T_ABS=127", divided(2e3)),
        ("R1 in+ out 1k / C1 out 0 cm 1p IC=0 / .MODEL cm CAP(C=1 TC1=0)", 1),
        ("S1 in+ out in+ 0 s / .MODEL s VSWITCH(RON=100 ROFF=10k VON=3 VOFF=1)", divided(1e3)),
        ("S1 in+ out in- 0 s / .MODEL s VSWITCH(RON=100, ROFF=1G, VON=-1, VOFF=0)", divided(100)),
        ("S1 in+ out in+ 0 s / .MODEL s VSWITCH(RON=3k ROFF=1G VT=1 VH=0.1)", divided(3e3)),
        ("V1 in+ a 0 / R1 a 0 1k / W1 in+ out V1 w / .MODEL w ISWITCH RON=1k", 1),
        (
            ".MODEL s VSWITCH RON=1k VON=1 / .MODEL t AKO:s VSWITCH(RON=3k) / S1 in+ out in+ 0 t",
            divided(3e3),
        ),
        ("L1 in+ out 1u Rser=2k Rpar=2k / R1 out 0 1T noiseless", 1),
        ("D1 in+ out d / D2 in- out d / .model d D(Ron=1k Roff=1T Vfwd=0.5 Epsilon=0.2)", 0.7),
        ("D1 out in+ d / .model d D(Ron=1k Vrev=1)", 0.5),
    ],
)
def test_an_element(cards, volts):
    assert output(cards) == pytest.approx(volts, rel=1e-5)


def test_a_transistors_substrate_area_and_tolerances():
    plain = "Q1 in- 0 out in+ q 2 / R1 in+ out 1k / .model q pnp bf=10 tnom=50"
    pspice = "Q1 in- 0 out [in+] q 2 / R1 in+ out 1k / .MODEL q LPNP(BF=10 LOT 5% T_MEASURED=50)"
    assert output(pspice) == pytest.approx(output(plain)) != pytest.approx(1)


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ("E1 out 0 VALUE={2*lost}", r"Undefined parameter \[lost\]"),
        ("E1 out 0 VALUE={SDT(V(in+))}", "sdt"),
        ("D1 out 0 lost", "lost"),
        ("X1 out lost", "unknown subckt"),
    ],
)
def test_a_failure_quotes_its_cause(cards, cause):
    with pytest.raises(ToolError, match=cause):
        output(cards)
