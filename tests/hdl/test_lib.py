"""The arithmetic parts against plain numpy, on Amaranth's own simulator."""

import numpy as np
import pytest
from amaranth import Module, Signal, signed
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from foveate_hdl.lib.delay_line import DelayLine
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import gated, is_below, quotient, times
from foveate_hdl.lib.moving_sum import MovingSum
from foveate_hdl.lib.pipeline import Pipeline
from foveate_model.machines.words import Grid, codes


def for_every(operand, expression):
    """The expression's value for each value of its operand, the lowest first."""
    m, result, found = Module(), Signal(expression.shape()), []
    m.d.comb += result.eq(expression)
    lowest = -(1 << len(operand) - 1) * operand.shape().signed

    async def bench(context):
        for value in range(lowest, lowest + (1 << len(operand))):
            context.set(operand, value)
            found.append(context.get(result))

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
    return np.arange(len(found)) + lowest, found


@settings(max_examples=40)
@given(st.integers(1, 7), st.booleans(), st.integers(-1, 9), st.integers(2, 7), st.integers(-1, 5))
def test_rounding_and_saturation_are_the_models(width, has_sign, fraction, bits, step):
    code, grid = (
        Signal(signed(width) if has_sign else width),
        Grid(2.0**step, (2 ** (bits - 1) - 1) / 2.0**step),
    )
    values, found = for_every(code, Fixed(code, fraction).nearest(grid).clipped(grid).code)
    assert found == codes(values / 2.0**fraction, grid).tolist()


@settings(max_examples=30)
@given(st.integers(1, 8), st.integers(1, 300))
def test_division_and_comparison_by_a_constant(width, constant):
    operand = Signal(width)
    values, found = for_every(
        operand, 2 * quotient(operand, constant) + is_below(operand, constant)
    )
    assert found == (values // constant * 2 + (values < constant)).tolist()


@pytest.mark.parametrize("constant", [1, 8, 13])
def test_a_product_by_shifts_and_adds(constant):
    operand = Signal(6)
    values, found = for_every(operand, times(times(operand[:3], operand[3:]), constant))
    assert found == (values % 8 * (values // 8) * constant).tolist()


def test_a_gated_value_keeps_its_sign():
    operand = Signal(signed(4))
    values, found = for_every(operand, gated(operand, operand[0]))
    assert found == (values * (values % 2)).tolist()


@pytest.mark.parametrize("clocks", [2, 4, 5])
def test_a_delay_line_is_as_long_as_it_is_asked_to_be(clocks):
    line = DelayLine(bits=5, clocks=clocks)

    async def bench(context):
        for word in range(20):
            context.set(line.word, word)
            assert word < clocks or context.get(line.delayed) == word - clocks
            await context.tick()

    simulator = Simulator(line)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def test_a_pipeline_is_held_to_the_latency_that_it_states():
    p = Pipeline(Signal())
    p.delay(3)
    Simulator(p)
    p.require_latency(3)
    with pytest.raises(AssertionError, match="of 3 steps states a latency of 4"):
        p.require_latency(4)


@pytest.mark.parametrize(("length", "stride"), [(1, 1), (3, 1), (4, 1), (2, 5), (3, 4)])
def test_a_moving_sum_starts_afresh_each_time(length, stride):
    value, enable = Signal(4), Signal()
    adder = MovingSum(value, length=length, stride=stride, enable=enable)
    kernel = np.tile(np.eye(1, stride, dtype=int)[0], length)

    async def bench(context):
        for values in np.random.default_rng(0).integers(16, size=(2, 40)):
            context.set(enable, 1)
            totals = []
            for x in values.tolist():
                context.set(value, x)
                totals.append(context.get(adder.total))
                await context.tick()
            assert totals[adder.LATENCY :] == np.convolve(values, kernel)[:38].tolist()
            context.set(enable, 0)
            await context.tick()

    simulator = Simulator(adder)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
