"""A cross-check's picture: clocks, the circuit's outputs over the model's, energy and error."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from foveate.plots.labels import MODEL_LINE, legible
from foveate.verify.circuits.phase_check import Comparison, PhaseCheck
from foveate_model.language.variable import Variable
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_spice.run.probes import Probes
from foveate_spice.simulator.raw import Waveforms

_POINTS = 2000
_MOST_VARIABLES = 6
_MOST_NEURONS = 16
_MOST_CLOCKS = 12
_READING: dict[str, Any] = {"color": "black", "linestyle": "", "marker": "o", "fillstyle": "none"}


class Panel(NamedTuple):
    """One row of the picture, so many inches high, whose time is in milliseconds."""

    height: float
    draw: Callable[[Axes], None]


class AdcSamples(NamedTuple):
    """An ADC's readings of one variable: their times, and the output that each code stands for."""

    variable: Variable
    seconds: Floats
    outputs: Floats


def colour_of(variable: Variable, entry: int) -> str:
    """That of a neuron's waveform, or one for the whole variable if only some of it is shown."""
    return f"C{entry}" if variable.size <= _MOST_NEURONS else "C0"


class WaveformPlot:
    """A cross-check's plot. It keeps a few points of each interval, which bounds its memory."""

    def __init__(self, problem: Problem, probes: Probes, waveforms: Waveforms) -> None:
        self._problem, self._probes, self._waveforms = problem, probes, waveforms
        self._stride = max(1, len(waveforms.times) // _POINTS)
        self._traces: dict[str, list[Floats]] = defaultdict(list)

    def add(self, comparison: Comparison) -> None:
        measured, gain = comparison.measured, comparison.measured.interval.gain
        last, ends = len(measured.times) - 1, np.flatnonzero(measured.in_phase)[-1:]
        points = np.union1d(np.arange(0, last, self._stride), [*ends, last])
        states, energy = (measured.states[points], comparison.model[points]), self._problem.energy
        with np.errstate(all="ignore"):
            energies = [[energy(u, gain, measured.states[0]) for u in side] for side in states]
        # Between phases the gain moves on, and the model's outputs are not judged.
        outputs = self._problem.network.all_outputs(states[1], gain)
        outputs[~measured.in_phase[points]] = np.nan
        for name, values in {
            "time": measured.seconds[points] * 1e3,
            "circuit": measured.outputs[points],
            "model": outputs,
            "energy": np.transpose(energies),
            "error": np.maximum.reduceat(comparison.errors, points),
        }.items():
            self._traces[name].append(values)

    def save(
        self,
        path: Path,
        verdict: PhaseCheck,
        title: str | None = None,
        pins: Sequence[Panel] = (),
        readings: Sequence[AdcSamples] = (),
    ) -> None:
        """A sequencer's other `pins` go below the clocks."""
        traces = {name: np.concatenate(parts) for name, parts in self._traces.items()}
        variables = [x for x in self._problem.network.variables if x.size][:_MOST_VARIABLES]
        panels = [
            Panel(0.5 + 0.15 * len(self._probes.clocks[:_MOST_CLOCKS]), self._draw_clocks),
            *pins,
            *(Panel(2, partial(self._draw_outputs, x, traces, readings)) for x in variables),
            Panel(1.4, partial(_draw_energy, traces)),
            Panel(1.4, partial(_draw_errors, traces, verdict)),
        ]
        heights = [panel.height for panel in panels]
        figure = Figure(figsize=(10, 0.9 + sum(heights)), layout="constrained")
        rows = figure.subplots(len(panels), sharex=True, height_ratios=heights)
        for axes, panel in zip(rows, panels, strict=True):
            panel.draw(axes)
        rows[-1].set(xlabel="time (ms)", xlim=(0, self._waveforms.times[-1] * 1e3))

        fault = verdict.disagreement
        outcome = "agrees with the model" if fault is None else f"leaves the model at {fault}"
        lines = title.split("\n", 1) if title else [f"The circuit {outcome}"]
        figure.suptitle("\n".join(map(legible, lines)), parse_math=False)
        keys = {"circuit": Line2D([], [], linewidth=1), "model": Line2D([], [], **MODEL_LINE)}
        keys |= {"ADC's reading": Line2D([], [], **_READING)} if readings else {}
        keys["tolerance"] = rows[-1].lines[-1]
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(path, dpi=110)

    def _draw_clocks(self, axes: Axes) -> None:
        names = self._probes.clocks[:_MOST_CLOCKS]
        volts = self._waveforms.volts(names)
        levels = 0.7 * (volts - volts.min()) / (np.ptp(volts) or 1) - np.arange(len(names))
        axes.plot(self._waveforms.times * 1e3, levels, color="0.2", linewidth=0.7)
        stages = self._problem.network.stages[:_MOST_CLOCKS]
        labels = [legible(stage.phase.name or f"phase {stage.number}")[:24] for stage in stages]
        axes.set_yticks(0.35 - np.arange(len(names)), labels, parse_math=False)

    def _draw_outputs(
        self,
        variable: Variable,
        traces: dict[str, Floats],
        readings: Sequence[AdcSamples],
        axes: Axes,
    ) -> None:
        place = self._problem.network.slices[variable]
        # Taken evenly by final value, the neurons shown include the rare ones that end up on.
        ranked = place.start + np.argsort(traces["circuit"][-1, place], kind="stable")
        ranks = np.linspace(0, variable.size - 1, min(variable.size, _MOST_NEURONS), dtype=int)
        shown = np.sort(ranked[ranks])
        axes.plot(traces["time"], traces["model"][:, shown], **MODEL_LINE)
        axes.plot(traces["time"], traces["circuit"][:, shown], linewidth=0.9)
        for reading in (x for x in readings if x.variable is variable):
            entries = shown - place.start
            axes.plot(reading.seconds[entries] * 1e3, reading.outputs[entries], **_READING)
        share = f"\n({len(shown)} of {variable.size})" if len(shown) < variable.size else ""
        axes.set_ylabel(f"{legible(variable.name)[:24]}{share}", parse_math=False)


def _draw_energy(traces: dict[str, Floats], axes: Axes) -> None:
    axes.plot(traces["time"], traces["energy"][:, 1], **MODEL_LINE)
    axes.plot(traces["time"], traces["energy"][:, 0], linewidth=1)
    axes.set_ylabel("energy")


def _draw_errors(traces: dict[str, Floats], verdict: PhaseCheck, axes: Axes) -> None:
    tolerance = verdict.tolerance
    axes.set(yscale="log", ylim=(tolerance * 5e-6, 3 * max(tolerance, verdict.max_error)))
    axes.plot(traces["time"], np.maximum(traces["error"], tolerance * 1e-5), linewidth=0.8)
    axes.axhline(tolerance, color="tab:red", linestyle="--")
    axes.set_ylabel("largest error\n(of full swing)")
