from dataclasses import FrozenInstanceError

import pytest

from foveate_model.machines import parse_machine
from foveate_model.machines.axis import Axis
from foveate_model.machines.timing import Timing
from foveate_model.machines.torus import Torus
from foveate_model.machines.words import Words, fixed_point, index_bits, quantised, weight_range_for
from foveate_model.network.mesh import Mesh
from foveate_model.support.errors import InputError


@pytest.mark.parametrize(
    ("text", "name", "neurons"),
    [
        ("full", "full", 0),
        ("virtual:12", "virtual:12", 12),
        ("crossbar:16", "crossbar:16", 16),
        ("torus:3x5", "torus:3x5", 15),
        (" Torus: 3 X 5 ", "torus:3x5", 15),
        ("torus:3×5", "torus:3x5", 15),
    ],
)
def test_a_machine_is_read_and_written_back(text, name, neurons):
    machine = parse_machine(text)
    assert (str(machine), machine.cells) == (name, neurons)


@pytest.mark.parametrize(
    "text",
    ["", "ring:4", "torus", "torus:", "torus:8", "torus:2x2x2", "torus:1.5x2", "full:4", "full:"],
)
def test_anything_else_is_refused_with_the_forms_that_work(text):
    with pytest.raises(InputError, match="is not a machine; write full, virtual:N") as error:
        parse_machine(text)
    assert repr(text) in str(error.value)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: parse_machine("torus:0x8"), "width of torus:0x8 is 0; .* from 1 to 1024"),
        (lambda: parse_machine("torus:8x1025"), "height of torus:8x1025 is 1025"),
        (lambda: parse_machine("crossbar:-1"), "neurons of crossbar:-1 is -1"),
        (lambda: Torus((2.0, 2)), r"is 2\.0; give a whole number"),
        (lambda: Torus((2, 2)).axes, "torus:2x2 has no mesh"),
        (lambda: Mesh.parse("128"), "'128' is not a size"),
        (lambda: Mesh.parse("4x65537"), "height is 65537; .* from 1 to 65536"),
        (lambda: Mesh.parse("4x4", "z"), "axes are 'z'"),
        (lambda: Mesh.parse("4x1", "y"), "periodic height of 1"),
        (lambda: Words(score_bits=33), "score bits is 33"),
        (lambda: Words(weight_range=16), "range of a weight is 16; give a power of two .* as 8"),
        (lambda: Words(weight_range=float("nan")), "range of a weight is nan"),
        (lambda: Timing(dead_clocks=0), "dead clocks is 0"),
        (lambda: Timing(tau_clocks=True), "tau clocks is True"),
    ],
)
def test_an_error_gives_the_offending_value(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_machine_is_frozen():
    with pytest.raises(FrozenInstanceError):
        parse_machine("crossbar:2").timing.dead_clocks = 0


def test_axes_pair_each_side_of_the_array_with_the_meshs():
    machine = Torus((3, 5), mesh=Mesh(8, 100, "y"))
    assert machine.axes == (Axis(3, 8, False), Axis(5, 100, True))


@pytest.mark.parametrize(
    ("neurons", "periodic", "span", "last_origin", "seamless"),
    [
        (128, False, 8, 120, False),
        (128, True, 8, 127, False),
        (100, True, 8, 92, False),
        (8, True, 8, 0, True),
        (8, False, 8, 0, False),
        (4, True, 4, 0, False),
    ],
)
def test_the_window_of_eight_cells(neurons, periodic, span, last_origin, seamless):
    axis = Axis(8, neurons, periodic)
    assert (axis.span, axis.last_origin, axis.seamless) == (span, last_origin, seamless)


@pytest.mark.parametrize("bits", [2, 3, 8, 16])
@pytest.mark.parametrize("largest", [0.011, 0.2, 0.24, 0.25, 1, 3.3])
def test_the_range_for_a_weight_is_the_least_that_rounds_it_and_does_not_clip_it(largest, bits):
    def is_only_rounded(reach):
        grid = fixed_point(Words(weight_bits=bits, weight_range=reach)).weight
        assert grid.limit + 1 / grid.scale == reach
        return abs(quantised(largest, grid).item() - largest) <= 0.5 / grid.scale

    best = weight_range_for(largest, bits)
    assert is_only_rounded(best)
    assert not is_only_rounded(best / 2)


def test_the_range_for_a_weight_is_always_allowed():
    assert [weight_range_for(x, 8) for x in (0, 1e6)] == [2**-8, 8]


def test_an_index_has_at_least_one_bit():
    assert [index_bits(count) for count in (1, 2, 3, 4, 5, 128, 129)] == [1, 1, 2, 2, 3, 7, 8]


@pytest.mark.parametrize(
    ("name", "count"), [("crossbar:1", 0), ("crossbar:5", 20), ("torus:3x2", 24)]
)
def test_every_coupler_has_a_slot_of_its_own_and_a_twin_through_the_same_switch(name, count):
    machine = parse_machine(name)
    wiring = list(machine.wiring())
    assert len({(x.cell, x.slot) for x in wiring}) == machine.couplers == count
    assert {(x.cell, x.source, x.join) for x in wiring} == {
        (x.source, x.cell, x.join) for x in wiring
    }
    wires = {x.join for x in wiring if x.join}.union(*map(machine.enables, range(machine.cells)))
    assert wires == {(pin.name, bit) for pin in machine.switch_pins for bit in range(pin.width)}
