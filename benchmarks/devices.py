"""Real devices: a chip's model against ngspice, and the yield of a thousand chips."""

import tempfile
from collections.abc import Iterator

import foveate as fv
from benchmarks.frame import ROOT, Figure, data_folder

_GRAPH = "maxcut/g05_60.0"
_CHIPS = 3
_MODEST = fv.Devices(
    opamp_bandwidth=1e6,
    switch_resistance=100,
    opamp_offset=2e-3,
    resistor_mismatch=0.01,
    capacitor_mismatch=0.05,
)


def measure() -> Iterator[Figure]:
    problem = fv.read(data_folder() / _GRAPH)
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            fv.spice.run(problem, folder, devices=_MODEST, chip=k, tau=1e-4) for k in range(_CHIPS)
        ]
        worst, ideal = max(x.max_error for x in runs), min(x.ideal_error or 0 for x in runs)
        yield Figure(_GRAPH, f"chip's model off by at most {worst:.1e}", "", "3e-3", worst <= 3e-3)
        yield Figure(_GRAPH, f"ideal model off by at least {ideal:.1e}", "", "3e-2", ideal > 3e-2)

        cheap = fv.Devices.read(ROOT / "examples" / "chip.toml")
        fv.chip_yield(problem, cheap, chips=1, cycles=1)  # compiles the kernels
        lot = fv.chip_yield(problem, cheap)
        for name in ("flawless", "untrimmed", "trimmed"):
            yield Figure(_GRAPH, f"{name} yield {getattr(lot, name)}")
        yield Figure(_GRAPH, f"{lot.chips} chips, each run thrice and trimmed: {lot.seconds:.1f} s")

        for trim, found in ((False, lot.untrimmed), (True, lot.trimmed)):
            assert found is not None
            cuts = [
                fv.spice.run(problem, folder, devices=cheap, chip=k, trim=trim).value
                for k in range(_CHIPS)
            ]
            work = f"{'trimmed' if trim else 'untrimmed'} chips cut {found.values[:_CHIPS]}"
            yield Figure(_GRAPH, work, f"in ngspice {cuts}")
