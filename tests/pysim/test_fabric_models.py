from itertools import groupby, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate_model.errors import InputError
from foveate_model.machine import Machine, Mesh
from foveate_sim.fabric.kwta import winners
from foveate_sim.fabric.phases import PhaseClock
from foveate_sim.fabric.window import Swap, Switches, Window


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
    return Window(Machine("torus", size, mesh=Mesh(*mesh, periodic)))


def test_the_first_move_fills_the_array_and_evicts_nothing():
    empty = window((2, 1), (5, 1))
    assert empty.switches == Switches(0, 0, 0, 0)
    assert empty.move(3, 0) == [Swap((0, 0), None, (4, 0)), Swap((1, 0), None, (3, 0))]


def test_a_roll_swaps_one_column_and_moves_the_seam():
    rolling = window((4, 2), (16, 16))
    rolling.move(0, 0)
    assert rolling.switches == Switches(0b1111, 0b11, 0b0111, 0b01)
    assert rolling.move(1, 0) == [Swap((0, 0), (0, 0), (4, 0)), Swap((0, 1), (0, 1), (4, 1))]
    assert rolling.switches == Switches(0b1111, 0b11, 0b1110, 0b01)


def test_a_jump_swaps_every_cell_and_staying_swaps_none():
    jumping = window((3, 5), (20, 20))
    jumping.move(0, 0)
    assert len(jumping.move(7, 2)) == 15
    assert jumping.move(7, 2) == []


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
    edge.move(neurons - 1, 0)
    assert [x for x, _ in edge.residents.values()] == held
    assert (edge.switches.column_enable, edge.switches.column_join) == (enable, join)


@pytest.mark.parametrize("periodic", ["", "x"])
def test_every_move_fills_the_window_and_loses_no_neuron(periodic):
    for cells, neurons in product(range(1, 6), range(2, 11)):
        moving, array = window((cells, 2), (neurons, 3), periodic), {}
        for start, end in product(range(neurons + 1), repeat=2):
            for swap in moving.move(start, 0) + moving.move(end, end % 2):
                assert array.get(swap.cell) == swap.old != swap.new
                array[swap.cell] = swap.new
            assert array == moving.residents
            assert len(set(array.values())) == 2 * min(cells, neurons)
            assert all(cell == (x % cells, y % 2) for cell, (x, y) in array.items())
