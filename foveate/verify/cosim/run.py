"""`cosimulate`: from the user's options to the loop that suits the machine."""

import os
from pathlib import Path
from typing import Any

from foveate.build.design import Design, machine_of, take
from foveate.build.jobs import RunOptions
from foveate.build.macros import is_macro, refuse_macro_options
from foveate.verify.cosim.full.loop import SequencerLoop
from foveate.verify.cosim.loop import ClosedLoop
from foveate.verify.cosim.options import ChipOptions, SimulatorOptions
from foveate.verify.cosim.paged.loop import PagedLoop
from foveate.verify.cosim.paged.macro_loop import MacroLoop
from foveate.verify.cosim.result import CosimResult
from foveate.verify.cosim.streaming.loop import StreamingLoop
from foveate_model.machines.compatibility import refuse_options, require_options
from foveate_model.problems.formulations import Solvable


def cosimulate(
    problem: Solvable, machine: str | Design, folder: str | os.PathLike[str], **options: Any
) -> CosimResult:
    """Run the problem on the Verilog of a `Design`, or of a machine such as "torus:4x4".

    A paged or a streaming machine is loaded through the driver. The machine "full" is the problem's
    own circuit in ngspice, under its sequencer. docs/cosim.md describes the options:

    - the run: `attention`, `visits`, `dwell`, `cycles`, `clocks` and `seed`; on a lattice, `init`;
    - an analog circuit: `cells`, `devices`, `chip`, `lot` and `trim`; and for a macro of
      transistors `corner`, `temperature`, `mismatch` and `layout`;
    - the simulator: `simulator`, `stalls`, `waves`, `timeout` and `progress`;
    - for a machine that is given by name, those of `Design`. Its `array` is digital by default.
    """
    run, chip = take(options, RunOptions()), take(options, ChipOptions())
    settings, bare = take(options, SimulatorOptions()), machine_of(machine)
    require_options(bare, stalls=settings.stalls or None, **vars(run))
    clocks, init = options.pop("clocks", None), options.pop("init", None)
    if bare.is_streaming:
        require_options(bare, init=init)
        refuse_options(bare, "it is all digital", **_changed(chip))
        streaming = StreamingLoop(
            problem, machine, options, run, None, settings, clocks=clocks, init=init
        )
        return streaming.execute(Path(folder))
    refuse_options(f"a co-simulation of {bare}", "drop that, or use a lattice", init=init)
    loop: type[ClosedLoop] = PagedLoop if bare.is_paged else SequencerLoop
    if is_macro(bare, chip.cells):
        loop = MacroLoop
    else:
        of_macros = ("corner", "temperature", "mismatch", "layout")
        refuse_macro_options(**{name: getattr(chip, name) for name in of_macros})
    return loop(problem, machine, options, run, chip, settings, clocks=clocks).execute(Path(folder))


def _changed(chip: ChipOptions) -> dict[str, bool]:
    return {name: x != getattr(ChipOptions, name) for name, x in vars(chip).items()}
