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
from foveate_model.machines.compatibility import require_options
from foveate_model.problems.formulations import Solvable


def cosimulate(
    problem: Solvable, machine: str | Design, folder: str | os.PathLike[str], **options: Any
) -> CosimResult:
    """Run the problem on the Verilog of a `Design`, or of a machine such as "torus:4x4".

    A paged machine is loaded through the driver. The machine "full" is the problem's own circuit in
    ngspice, under its sequencer. docs/cosim.md describes the options, which are of four kinds:

    - the run: `attention`, `visits`, `dwell`, `cycles` and `seed`;
    - an analog circuit: `cells`, `devices`, `chip`, `lot` and `trim`; and for a macro of
      transistors `corner`, `temperature`, `mismatch` and `layout`;
    - the simulator: `simulator`, `stalls`, `waves`, `timeout` and `progress`;
    - for a machine that is given by name, those of `Design`. Its `array` is digital by default.
    """
    run, chip = take(options, RunOptions()), take(options, ChipOptions())
    settings, bare = take(options, SimulatorOptions()), machine_of(machine)
    require_options(bare, stalls=settings.stalls or None, **vars(run))
    loop: type[ClosedLoop] = PagedLoop if bare.is_paged else SequencerLoop
    if is_macro(bare, chip.cells):
        loop = MacroLoop
    else:
        of_macros = ("corner", "temperature", "mismatch", "layout")
        refuse_macro_options(**{name: getattr(chip, name) for name in of_macros})
    return loop(problem, machine, options, run, chip, settings).execute(Path(folder))
