"""Op-amps as vendors publish them: measured, given a load that they can drive, or refused."""

import math
from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.verify.arrays.circuit import design_array
from foveate_spice.tech import technology_for

pytestmark = pytest.mark.usefixtures("undrawn")

# Gain 2e5, 2 MHz, 1 V/µs, an offset of 2 mV, a bias current of 30 nA and 400 Ω at the output.
PART = """\
.SUBCKT part inp inn vcc vee out
VOS inp shifted 2M
IB inn 0 30N
GM 0 pole VALUE={LIMIT(1M*V(shifted,inn), -79.58U, 79.58U)}
RP pole 0 200MEG
CP pole 0 79.58P
EO drive 0 pole 0 1
RO drive out 400
.ENDS
"""
# Its common-mode rejection falls with frequency through a large inductor, as in many real ones.
BIPOLAR = """\
.SUBCKT part inp inn vcc vee out
IEE tail vee 40U
Q1 left inn tail pair
Q2 right sensed tail pair
R1 vcc left 1K
R2 vcc right 1K
ECM sensed inp zero 0 1
RC1 inp common 2MEG
RC2 inn common 2MEG
GCM 0 zero common 0 2E-8
LCM zero coil 1.5
RCM coil 0 1K
GM 0 pole left right 1M
RP pole 0 300MEG
CP pole 0 100P
DH pole vcc clip
DL vee pole clip
EO drive 0 pole 0 1
RO drive out 40
.MODEL pair NPN(BF=300)
.MODEL clip D
.ENDS
"""
TRIANGLE = np.array([[0, 1, 1], [1, 0, 3], [1, 3, 0]])


@pytest.fixture
def devices(tmp_path):
    def devices(text=PART, **figures):
        (tmp_path / "part.lib").write_bytes(text.encode())
        pins = ["plus", "minus", "vdd", "vss", "out"]
        opamp = {"file": tmp_path / "part.lib", "name": "part", "pins": pins}
        return fv.Devices(opamp=opamp, **figures)

    return devices


def run(devices, folder):
    return fv.spice.run(fv.maxcut(TRIANGLE), folder / "out", devices=devices, cycles=3)


def with_output(cards):
    return PART.replace("EO drive 0 pole 0 1", cards)


@pytest.mark.parametrize(
    "text",
    [
        PART.replace("\n", "\r\n") + "\x1a",
        PART.replace("79.58U", "79.58\N{MICRO SIGN}"),
        with_output("EO drive 0 VALUE={IF(V(pole) < V(vee), V(vee), V(pole))}"),
        with_output("EO drive 0 VALUE={LIMIT(V(pole), V(vee), V(vcc))}"),
        PART.replace(".ENDS", "S1 vee pole vee pole s\n.MODEL s VSWITCH(ROFF=1T VOFF=0.2)\n.ENDS"),
        BIPOLAR,
    ],
    ids=["ctrl-z", "micro", "if", "limit", "vswitch", "stiff"],
)
def test_a_part_agrees_as_it_was_saved(devices, tmp_path, text):
    result = run(devices(text), tmp_path)
    assert (result.agrees, result.value, result.model_value) == (True, 4, 4)


def test_the_figures_are_measured(devices):
    found = technology_for(devices=devices()).measured().devices
    expected = {"gain": 2e5, "bandwidth": 2e6, "slew": 1e6, "offset_mean": -2e-3}
    expected |= {"bias_current": 30e-9, "output_resistance": 400}
    for name, figure in expected.items():
        assert getattr(found, f"opamp_{name}") == pytest.approx(figure, rel=0.06), name
    assert found.opamp_swing is found.opamp_output_current is None


def test_a_given_figure_stays_even_at_its_default(devices):
    found = technology_for(devices=devices(opamp_gain=1e5, opamp_offset_mean=0)).measured().devices
    assert (found.opamp_gain, found.opamp_offset_mean) == (1e5, 0)
    assert found.opamp_bandwidth == pytest.approx(2e6, rel=0.06)


def test_a_weak_output_gets_small_signals_and_large_resistors(devices, tmp_path):
    weak = with_output(
        "GL pole 0 VALUE={V(pole) - LIMIT(V(pole), -0.8, 1.2)}\n"
        "GO 0 drive VALUE={60U*TANH(V(pole,drive)/60U/100)}"
    )
    result = run(devices(weak.replace("shifted 2M", "shifted 0")), tmp_path)
    fitted = fv.Devices.read(tmp_path / "out" / "fitted.toml")
    assert fitted.opamp_swing == pytest.approx(0.8, rel=0.05)
    assert fitted.opamp_output_current == pytest.approx(60e-6, rel=0.1)
    assert (result.agrees, result.warnings) == (True, ())


def test_the_unit_resistor_is_chosen_unless_it_is_given(devices, tmp_path):
    weak = PART.replace("out 400", "out 2K")
    given = run(devices(weak, resistance=10e3), tmp_path)
    assert not given.agrees
    assert "cannot drive a unit resistor of 10000 Ω" in given.warnings[-1]
    chosen = run(devices(weak), tmp_path)
    fitted = fv.Devices.read(tmp_path / "out" / "fitted.toml")
    assert chosen.agrees and fitted.resistance >= 200e3
    # Its figures alone make the built-in op-amp behave as it does.
    alike = run(fitted, tmp_path)
    assert alike.agrees and alike.tau == chosen.tau
    assert not run(replace(fitted, resistance=10e3), tmp_path).agrees


def test_amplifiers_between_neurons_keep_a_low_resistor(devices, tmp_path):
    s = fv.spin("s", 3)
    problem = fv.Problem(fv.phase((s.sum() - 1) ** 4 / 8, duration=1), fv.Schedule(2))
    assert fv.spice.run(problem, tmp_path, devices=devices(BIPOLAR, resistance=1e6)).agrees


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            with_output(
                f"G2 0 b pole 0 1\nR2 b 0 1\nC2 b 0 {1 / (2 * math.pi * 5e5)}\n"
                f"G3 0 c b 0 1\nR3 c 0 1\nC3 c 0 {1 / (2 * math.pi * 1e6)}\nEO drive 0 c 0 1"
            ),
            "oscillates; choose an op-amp that is stable at unity gain",
        ),
        (
            ".SUBCKT part inp inn vcc vee out\nE1 a 0 inp 0 1\nV1 a b 0\nR1 b inn 50\n"
            "F1 0 z V1 1\nRZ z 0 300K\nCZ z 0 3P\nEO out 0 z 0 1\n.ENDS",
            "choose a voltage-feedback op-amp",
        ),
        (with_output("EO drive 0 VALUE={LIMIT(V(pole), 1, 4)}"), "that it works on ±5 V"),
    ],
    ids=["decompensated", "current feedback", "starved"],
)
def test_a_part_that_cannot_serve_is_refused(devices, tmp_path, text, cause):
    with pytest.raises(fv.InputError, match=cause):
        run(devices(text), tmp_path)


def test_a_bias_current_that_drains_the_holds_is_named(devices, tmp_path):
    x = fv.linear("x", initial=1.0)
    problem = fv.Problem(fv.phase((x + x.held) ** 2 / 2, duration=2), fv.Schedule(1))
    result = fv.spice.run(
        problem, tmp_path, devices=devices(PART.replace("IB inn 0 30N", "IB inp 0 1U\nIC inn 0 1U"))
    )
    assert not result.agrees
    assert any("bias current moves a sample-and-hold" in text for text in result.warnings)


def test_a_paged_array_measures_the_part_too(devices):
    build = fv.hdl.Design("crossbar:2").build
    design = design_array(build, None, devices(), 0, 0)
    assert design.devices.opamp_bias_current == pytest.approx(30e-9, rel=0.06)
    assert design.ohms >= 200e3


def test_a_failure_on_the_bench_quotes_ngspice_and_keeps_its_log(devices, tmp_path):
    with pytest.raises(fv.ToolError, match=r"(?s)part, tried as.*parameter \[lost\].*failed\.log"):
        run(devices(PART.replace("out 400", "out {lost}")), tmp_path)
    assert "Undefined parameter [lost]" in (tmp_path / "out" / "failed.log").read_text()
    assert "{lost}" in (tmp_path / "out" / "failed.cir").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    "LM741 LMV321 MCP6001 OPA1611 OPA1662 OPA227 Op27 TLV6001 lm358 tl072".split(),  # noqa: SIM905
)
def test_a_vendors_part_agrees(data, examples, tmp_path, name):
    devices = fv.Devices.read(data / "opamps" / f"{name}.toml")
    assert fv.spice.run(fv.read(examples / "prism.txt"), tmp_path, devices=devices, cycles=6).agrees
