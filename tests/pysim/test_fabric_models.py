from itertools import groupby, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate_model.machines.torus import Torus
from foveate_model.network.mesh import Mesh
from foveate_model.support.errors import InputError
from foveate_sim.fabric.phases import PhaseClock
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.window import Switches, Window


def test_winners_come_best_first_and_ties_go_to_the_earlier():
    assert winners([5, 9, 5, 9, 5], 3) == [1, 3, 0]
    assert winners([0, 0, 0], 2) == [0, 1]


def test_a_short_round_all_wins():
    assert winners([1, 2], 5) == [1, 0]


def test_there_must_be_a_winner():
    with pytest.raises(InputError, match="number of winners is 0"):
        winners([1], 0)


def waveform(clock, inputs):
    levels = ""
    for enable, hold in inputs:
        levels += "." if clock.phase is None else str(clock.phase)
        clock.tick(enable=enable, hold=hold)
    return levels


def test_phases_take_turns_with_dead_time_before_each():
    assert waveform(PhaseClock([1, 3], 2), [(True, 0)] * 16) == "..0..111..0..111"


def test_hold_prolongs_only_its_own_phase():
    assert waveform(PhaseClock([1, 1], 1), [(True, 0b10)] * 6 + [(True, 0)] * 3) == ".0.1111.0"


def test_enable_starts_a_cycle_but_does_not_stop_one():
    enables = [False, False, True] + [False] * 7
    assert waveform(PhaseClock([1, 2], 1), [(on, 0) for on in enables]) == "...0.11..."


@given(
    st.lists(st.integers(1, 3), min_size=1, max_size=3),
    st.integers(1, 3),
    st.lists(st.tuples(st.booleans(), st.integers(0, 7)), min_size=30, max_size=30),
)
def test_no_input_shortens_a_phase_or_a_gap(lengths, dead_clocks, inputs):
    levels = waveform(PhaseClock(lengths, dead_clocks), inputs)
    finished = [(level, len(list(run))) for level, run in groupby(levels)][:-1]
    assert all(level == "." and clocks >= dead_clocks for level, clocks in finished[::2])
    for turn, (level, clocks) in enumerate(finished[1::2]):
        assert int(level) == turn % len(lengths)
        assert clocks >= lengths[int(level)]


def window(size, mesh, periodic=""):
    return Window(Torus(size, mesh=Mesh(*mesh, periodic)))


def test_a_roll_changes_one_column_and_moves_the_seam():
    rolling = window((4, 2), (16, 16))
    assert [rolling.lines_at(x, 0)[0].tolist() for x in (0, 1)] == [[0, 1, 2, 3], [4, 1, 2, 3]]
    assert rolling.switches_at(0, 0) == Switches(0b1111, 0b11, 0b0111, 0b01)
    assert rolling.switches_at(1, 0) == Switches(0b1111, 0b11, 0b1110, 0b01)


@pytest.mark.parametrize(
    ("neurons", "periodic", "held", "enable", "join"),
    [
        (8, "", [4, 5, 6, 7], 0b1111, 0b0111),
        (8, "x", [0, 1, 2, 7], 0b1111, 0b1011),
        (7, "x", [4, 5, 6, 3], 0b1111, 0b1011),
        (4, "", [0, 1, 2, 3], 0b1111, 0b0111),
        (4, "x", [0, 1, 2, 3], 0b1111, 0b1111),
        (3, "x", [0, 1, 2], 0b0111, 0b0011),
    ],
)
def test_four_cells_at_the_far_edge(neurons, periodic, held, enable, join):
    edge = window((4, 1), (neurons, 1), periodic)
    switches = edge.switches_at(neurons - 1, 0)
    assert edge.lines_at(neurons - 1, 0)[0].tolist() == held
    assert (switches.column_enable, switches.column_join) == (enable, join)


@pytest.mark.parametrize("periodic", ["", "x"])
def test_each_neuron_of_a_window_is_in_its_own_cell(periodic):
    for cells, neurons in product(range(1, 6), range(2, 11)):
        moving = window((cells, 1), (neurons, 1), periodic)
        for origin in range(neurons + 1):
            seated, _ = moving.lines_at(origin, 0)
            assert sorted(seated) == sorted(moving.neurons_at(origin, 0))
            assert (seated % cells).tolist() == list(range(min(cells, neurons)))
