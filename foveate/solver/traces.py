"""The waveforms of the best replica, which runs again to give them, and their file."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from foveate_model.support.types import Floats, Progress
from foveate_sim.solvers.search import BestReplica, Search

TRACE_FILE = "trace.npz"
FORMAT_VERSION = 1

_MOST_SAMPLES = 400
_MOST_VALUES = 20_000_000
_OWN_NAMES = ("time", "step", "value", "format_version")

Trace = dict[str, Floats]
"""By name, with a row for each sample. The first is the `time` in τ, or else the `step`."""


def record_trace(search: Search, best: BestReplica, progress: Progress) -> Trace:
    stepper, lane = search.stepper, best.lane
    samples = int(np.clip(_MOST_VALUES // max(stepper.size, 1), 1, _MOST_SAMPLES))
    batch = stepper.start(search.seed, best.first, best.length)
    batch.wanted = lane + 1 if batch.monitor is not None else None
    fractions: list[float] = []
    values, waveforms = [], []

    def sample(fraction: float) -> None:
        fractions.append(fraction)
        values.append(stepper.answer(batch.state(lane), batch.gain).value)
        waveforms.append(batch.waveforms(lane))
        progress("tracing", fraction)

    # A monitor may end the run early, and the samples are spread over what is left of it.
    fraction, ending = 0.0, best.report.broken[-1][0] if best.report.broken else best.length
    slices = round(samples * max(best.length / ending, 1))
    for fraction in batch.advance(slices):
        if fraction * slices >= len(fractions) + 1:
            sample(fraction)
    if fractions[-1:] != [fraction]:
        sample(fraction)

    axis, length = ("step", best.length) if best.report.taus is None else ("time", best.report.taus)
    if batch.monitor is not None:
        length = batch.monitor.history[-1][0]
    along = np.array(fractions) * length / fraction
    trace = {axis: along.round() if axis == "step" else along, "value": np.array(values, float)}
    for name in waveforms[0]:
        key = name
        while key in _OWN_NAMES or key in trace:
            key += "_"
        trace[key] = np.array([row[name] for row in waveforms])
    return trace


def save_trace(path: Path, trace: Mapping[str, Floats]) -> None:
    """As `np.savez` does, which would take a variable named `file` for its own argument."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in {"format_version": np.array(FORMAT_VERSION), **trace}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
