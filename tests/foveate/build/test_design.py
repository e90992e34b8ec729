"""A `Design` stands in for a machine and its options in every hardware function."""

import json
from dataclasses import FrozenInstanceError, replace

import networkx as nx
import pytest

import foveate as fv
from foveate.hdl import Design

RING = fv.maxcut(nx.cycle_graph(4))
OPTIONS = {"tau_clocks": 8, "score_bits": 9}
CALLS = {
    "verilog": fv.hdl.write_verilog,
    "array": fv.spice.write_array,
    "cosim": lambda *given, **options: fv.hdl.cosimulate(RING, *given, **options),
    "fpga": lambda *given, **options: fv.hdl.build_bitstream(*given, part="up5k", **options),
    "yield": lambda machine, folder, **options: fv.chip_yield(
        RING, fv.Devices(opamp_offset=0.2), machine=machine, folder=folder, chips=3, **options
    ),
}


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("crossbar:2", {"memory": "external", "weight_bits": 5}),
        ("torus:2x1", {"array": "digital", "mesh": "5x3"}),
    ],
)
def test_a_design_is_a_frozen_value_that_its_keywords_make_again(machine, options):
    design = Design(machine, problem=fv.maxcut(nx.path_graph(3)), **options)
    assert {Design(**design.keywords)} == {design} != {Design(machine)}
    with pytest.raises(FrozenInstanceError):
        design.machine = None


@pytest.mark.parametrize(("call", "machine"), [("verilog", "full"), ("array", "crossbar:2")])
def test_a_design_gives_the_same_files_as_its_options(call, machine, tmp_path):
    named = CALLS[call](machine, tmp_path / "named", problem=RING, **OPTIONS)
    designed = CALLS[call](Design(machine, problem=RING, **OPTIONS), tmp_path / "designed")
    for file in named.files:
        assert (named.folder / file).read_bytes() == (designed.folder / file).read_bytes()


def test_a_design_gives_the_same_yield_as_its_options():
    named = CALLS["yield"]("crossbar:2", None, visits=4, **OPTIONS)
    designed = CALLS["yield"](Design("crossbar:2", **OPTIONS), None, visits=4)
    assert vars(named) | {"seconds": 0} == vars(designed) | {"seconds": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "options"), [("crossbar:2", {"array": "digital"}), ("full", OPTIONS)]
)
def test_a_design_gives_the_same_cosimulation_as_its_options(machine, options, tmp_path):
    run = {"cycles": 2, "simulator": "icarus"} | ({} if machine == "full" else {"visits": 4})
    named = CALLS["cosim"](machine, tmp_path, **options, **run)
    designed = CALLS["cosim"](Design(machine, problem=RING, **options), tmp_path, **run)
    assert replace(named, seconds=0).to_json() == replace(designed, seconds=0).to_json()
    assert (designed.mismatches, designed.cycles) == (0, 2)


@pytest.mark.slow
def test_a_bitstreams_record_makes_its_design_again(tmp_path):
    design = Design("crossbar:2", problem=RING, array="digital", score_bits=9)
    fv.hdl.build_bitstream(design, tmp_path, part="ecp5-25k", mhz=10)
    assert Design(**json.loads((tmp_path / "result.json").read_text())["design"]) == design


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("option", [{"tau_clocks": 8}, {"membrane": False}])
def test_a_design_with_an_option_is_refused(call, option, tmp_path):
    with pytest.raises(fv.InputError, match=f"a call with a Design takes no {next(iter(option))}"):
        CALLS[call](Design("crossbar:2"), tmp_path, **option)


@pytest.mark.parametrize(
    "use",
    [CALLS["array"], CALLS["fpga"], lambda design, _: fv.hdl.Driver(design, print, print)],
    ids=["array", "fpga", "driver"],
)
def test_a_sequencers_design_has_no_fabric(use, tmp_path):
    with pytest.raises(fv.InputError, match="the full machine has no fabric"):
        use(Design("full", problem=RING), tmp_path)
