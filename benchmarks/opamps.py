"""Vendors' op-amp macromodels, as they were saved, against the model on examples/prism.txt."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import foveate as fv
from benchmarks.frame import ROOT, Figure, data_folder

_LEAST_AGREEING = 8


def measure() -> Iterator[Figure]:
    problem, agreeing = fv.read(ROOT / "examples" / "prism.txt"), 0
    files = sorted((data_folder() / "opamps").glob("*.toml"))
    for file in files:
        started = sum(os.times()[:4])
        with tempfile.TemporaryDirectory() as folder:
            try:
                result = fv.spice.run(problem, folder, devices=fv.Devices.read(file))
            except (fv.InputError, fv.ToolError) as error:
                yield Figure(file.stem, f"refused: {error}")
                continue
            fitted = fv.Devices.read(Path(folder, "fitted.toml"))
        agreeing += result.agrees
        yield Figure(
            file.stem,
            f"{fitted.opamp_bandwidth / 1e6:.2g} MHz, {fitted.opamp_output_resistance:.0f} Ω; "
            f"τ = {result.tau * 1e6:g} µs, unit resistor {fitted.resistance / 1e3:g} kΩ; "
            f"error {result.max_error:.1e}, cut {result.value}, "
            f"{sum(os.times()[:4]) - started:.0f} s of CPU",
        )
    met = agreeing >= _LEAST_AGREEING
    yield Figure("opamps", f"{agreeing} of {len(files)} agree", "", f"{_LEAST_AGREEING}", met)
