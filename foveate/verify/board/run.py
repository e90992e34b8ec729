"""`run_on_board`: load, run and read back over a serial port, and compare with the model."""

import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from foveate.build.end_state import EndState
from foveate.build.results import FabricResult
from foveate.plots.answers import draw_answer
from foveate.plots.names import ANSWER_PICTURE, SOLVE_PICTURES
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.verify.board.connection import Bitstream, connected
from foveate_hdl.fpga.link.protocol import DEFAULT_TIMEOUT
from foveate_model import storage
from foveate_model.problems.formulations import Solvable
from foveate_model.support.folders import own_inputs
from foveate_model.support.quantities import require_count, require_positive
from foveate_model.support.types import Progress, no_progress

_MOST_SEEDS = 10**6


@dataclass(frozen=True, kw_only=True)
class BoardResult(FabricResult):
    """The best of a board's runs, whose `seed` it has. `values` has each run's, from `first_seed`.

    `differences` describes the `mismatches` with the model, which are None for an analog array.
    `run_seconds` is the best run's `clocks` at the bitstream's rate, and `load_seconds` the host's
    time to plan and load the first. `traffic` is a checked link's, over all the runs.
    """

    first_seed: int
    values: tuple[float | None, ...]
    mismatches: int | None
    differences: tuple[str, ...]
    port: str
    mhz: float
    run_seconds: float
    load_seconds: float
    traffic: Mapping[str, int] | None
    files: tuple[str, ...] = ()

    def _summary(self) -> list[str]:
        lines = super()._summary()
        if len(self.values) > 1:
            last = self.first_seed + len(self.values) - 1
            lines.append(f"that is the best of the seeds {self.first_seed} to {last}")
        lines.append(
            f"on {self.port}: loaded in {self.load_seconds:.3g} s; "
            f"a run takes {self.run_seconds:.3g} s at {self.mhz:g} MHz"
        )
        if self.traffic:
            counts = (f"{count:,} {name.replace('_', ' ')}" for name, count in self.traffic.items())
            lines.append(f"link: {', '.join(counts)}")
        if self.mismatches is not None:
            verdict = f"{self.mismatches} MISMATCHES" if self.mismatches else "no mismatches"
            lines += [f"{verdict} with the bit-exact model", *self.differences]
        return lines


@own_inputs()
def run_on_board(
    problem: Solvable,
    design: str | os.PathLike[str],
    port: str | os.PathLike[str],
    folder: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    seeds: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    **options: Any,
) -> BoardResult:
    """Solve the problem on a board that holds the bitstream in the folder `design`.

    It is loaded once, and run with so many `seeds` from `seed` on. `options` are `Driver.load`'s.
    After `timeout` seconds with no reply, or no visit by the machine, the run fails.
    """
    started, port = time.perf_counter(), os.fspath(port)
    seeds = require_count("the number of seeds", seeds, most=_MOST_SEEDS)
    timeout = require_positive("the time limit", timeout)
    bitstream = Bitstream.read(Path(design))
    require_replaceable(folder, "board", [ANSWER_PICTURE, storage.RUN_FILE])
    values, differences, best = list[float | None](), list[str](), None

    with connected(bitstream, port, timeout) as (driver, traffic):
        if was_busy := driver.busy:
            driver.stop()
            driver.wait(timeout)
        loading = time.perf_counter()
        driver.load(problem, seed=seed, progress=progress, **options)
        load_seconds = time.perf_counter() - loading
        for number in range(seeds):
            if number:
                driver.reseed(seed + number)
            end, found = driver.run_beside_model(timeout, _share_of(progress, number, seeds))
            differences += [f"seed {seed + number}: {text}" for text in found]
            values.append((answer := end.result()).value)
            if best is None or _is_better(answer, best[0]):
                best = answer, end

    assert best
    answer, end = best
    warnings = (*answer.warnings, *_warnings(bitstream, was_busy))
    result = BoardResult(
        **vars(replace(answer, seconds=time.perf_counter() - started, warnings=warnings)),
        first_seed=seed,
        values=tuple(values),
        mismatches=len(differences) if answer.array == "digital" else None,
        differences=tuple(differences),
        port=port,
        mhz=bitstream.mhz,
        run_seconds=answer.clocks / bitstream.mhz / 1e6,
        load_seconds=load_seconds,
        traffic=asdict(traffic) if traffic else None,
    )
    return result if folder is None else _store(result, end, Path(folder))


def _share_of(progress: Progress, number: int, count: int) -> Progress:
    return lambda work, fraction: progress(work, (number + min(fraction, 1.0)) / count)


def _is_better(answer: FabricResult, other: FabricResult) -> bool:
    if answer.value is None or other.value is None:
        return answer.value is not None
    return answer.value > other.value if answer.sense == "max" else answer.value < other.value


def _warnings(bitstream: Bitstream, was_busy: bool) -> Iterator[str]:
    if was_busy:
        yield "the board was in the middle of another run, which has been stopped"
    if not bitstream.meets_timing:
        yield f"the bitstream misses its clock rate of {bitstream.mhz:g} MHz, and may fail"
    if bitstream.link != "bursts":
        yield "the bitstream's link is slow and has no checksum; route it with --link bursts"


def _store(result: BoardResult, end: EndState, folder: Path) -> BoardResult:
    problem, state, gain = end.network
    with recorded(folder, "board", SOLVE_PICTURES) as kept:
        run = {"problem": problem, "seed": result.seed, "state": state, "gain": gain}
        storage.save(kept, run | {"memory": {}})
        draw_answer(kept / ANSWER_PICTURE, problem.instance, result)
        result = replace(result, files=tuple(sorted(file.name for file in kept.iterdir())))
        (kept / records.RESULT).write_text(result.to_json())
    return result
