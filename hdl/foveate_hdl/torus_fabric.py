"""The top level of a torus's fabric."""

from amaranth import Cat, Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.component import Component
from foveate_hdl.kwta import KWinners
from foveate_hdl.phase_generator import PhaseGenerator
from foveate_hdl.torus_boundary import TorusBoundary, swap_payload
from foveate_model.array_port import array_port
from foveate_model.machine import Machine


class TorusFabric(Component):
    """Runs visits: take scores, move the window to the winner, list the swaps, let the array relax.

    With n scores, s swaps and no stalls, a visit takes
    `n + s + 6 + relax_clocks + 4 * dead_clocks` clocks.

    Ports
    -----
    enable : In(1)
        Lets a visit begin. A visit that has begun always ends.
    phase_score, phase_move, phase_swap, phase_relax : Out(1)
        The non-overlapping phases of a visit, in order. Registered.
    score_valid, score_ready, score_value, score_x, score_y, score_last : stream in
        The origins that compete for this visit, each with its score. Open in `phase_score`.
    window_x, window_y : Out
        The window's origin, which changes in `phase_move`.
    swap_valid, swap_ready, and the ports of `swap_payload` : stream out
        The cells to swap. Open in `phase_swap`.
    array_* : Out
        The pins of `array_port`. Registered, and steady while the array runs.
    """

    enable: Signal
    phase_score: Signal
    phase_move: Signal
    phase_swap: Signal
    phase_relax: Signal
    score_valid: Signal
    score_ready: Signal
    score_value: Signal
    score_x: Signal
    score_y: Signal
    score_last: Signal
    window_x: Signal
    window_y: Signal
    swap_valid: Signal
    swap_ready: Signal
    array_run: Signal
    array_column_enable: Signal
    array_row_enable: Signal
    array_column_join: Signal
    array_row_join: Signal

    def __init__(self, *, machine: Machine) -> None:
        self._machine = machine
        x, y = machine.axes
        super().__init__(
            {
                "enable": In(1),
                "phase_score": Out(1),
                "phase_move": Out(1),
                "phase_swap": Out(1),
                "phase_relax": Out(1),
                "score_valid": In(1),
                "score_ready": Out(1),
                "score_value": In(machine.words.score_bits),
                "score_x": In(x.neuron_bits),
                "score_y": In(y.neuron_bits),
                "score_last": In(1),
                "window_x": Out(x.neuron_bits),
                "window_y": Out(y.neuron_bits),
                "swap_valid": Out(1),
                "swap_ready": In(1),
                **swap_payload(x, y),
                **{pin.name: Out(pin.width) for pin in array_port(machine)},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine = self._machine
        candidate = Cat(self.score_x, self.score_y)
        m.submodules.phases = phases = PhaseGenerator(
            lengths=(1, 1, 1, machine.timing.relax_clocks), dead_clocks=machine.timing.dead_clocks
        )
        m.submodules.kwta = kwta = KWinners(
            k=1, score_bits=machine.words.score_bits, label_bits=len(candidate)
        )
        m.submodules.boundary = boundary = TorusBoundary(machine=machine)

        in_order = Cat(self.phase_score, self.phase_move, self.phase_swap, self.phase_relax)
        still_scoring = ~kwta.winner_valid
        still_moving = kwta.winner_valid | boundary.moving
        m.d.comb += [
            phases.enable.eq(self.enable),
            phases.hold.eq(Cat(still_scoring, still_moving, boundary.swap_valid)),
            in_order.eq(phases.phase),
        ]
        m.d.comb += [
            kwta.score_valid.eq(self.phase_score & self.score_valid),
            self.score_ready.eq(self.phase_score & kwta.score_ready),
            kwta.score_value.eq(self.score_value),
            kwta.score_label.eq(candidate),
            kwta.score_last.eq(self.score_last),
        ]
        m.d.comb += [
            boundary.move_valid.eq(self.phase_move & kwta.winner_valid),
            kwta.winner_ready.eq(self.phase_move & boundary.move_ready),
            Cat(boundary.move_x, boundary.move_y).eq(kwta.winner_label),
            self.window_x.eq(boundary.window_x),
            self.window_y.eq(boundary.window_y),
        ]
        m.d.comb += [
            self.swap_valid.eq(self.phase_swap & boundary.swap_valid),
            boundary.swap_ready.eq(self.phase_swap & self.swap_ready),
        ]
        for port in swap_payload(*machine.axes):
            m.d.comb += getattr(self, port).eq(getattr(boundary, port))
        m.d.comb += [
            self.array_run.eq(self.phase_relax),
            self.array_column_enable.eq(boundary.column_enable),
            self.array_row_enable.eq(boundary.row_enable),
            self.array_column_join.eq(boundary.column_join),
            self.array_row_join.eq(boundary.row_join),
        ]
        return m
