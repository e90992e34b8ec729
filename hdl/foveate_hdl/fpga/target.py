"""The FPGA target: a part, package, pins and clock rate, checked and completed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from foveate_hdl.fpga.constraints import PinFile
from foveate_hdl.fpga.parts import BOARDS, PARTS, Board, Part
from foveate_hdl.fpga.uart import LEAST_CLOCKS_PER_BIT
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive

_USUAL_BAUDS = (1_000_000, 115_200, 9_600)
_BAUD_TOLERANCE = 0.02
_LEAST_MHZ = 0.001  # nextpnr keeps a period in 32 bits of picoseconds
_MOST_MHZ = 1000
_MOST_BAUD = _MOST_MHZ * 10**6

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Target:
    """An FPGA to route for. Without a `package` or `pin_files`, the flow chooses them."""

    part: Part
    board: Board | None
    package: str | None
    pin_files: tuple[PinFile, ...]
    mhz: float
    baud: int

    @classmethod
    def choose(
        cls,
        *,
        part: str | None = None,
        board: str | None = None,
        package: str | None = None,
        pins: str | os.PathLike[str] | None = None,
        mhz: float | None = None,
        baud: int | None = None,
    ) -> Self:
        paths = [] if pins is None else [Path(pins)]
        known_board = None if board is None else BOARDS[_spelling("board", board, BOARDS)]
        if known_board:
            part = _fixed_by(known_board, "part", part, known_board.part)
            package = _fixed_by(known_board, "package", package, known_board.package)
            mhz = _fixed_by(known_board, "mhz", mhz, known_board.mhz)
            paths.insert(0, Path(__file__).with_name(f"{known_board.name}.lpf"))
        if part is None:
            raise InputError(f"no FPGA is named; give --part {'|'.join(PARTS)}, or --board")
        known_part = PARTS[_spelling("part", part, PARTS)]

        files = tuple(PinFile.read(path, known_part) for path in paths)
        if package is not None:
            package = _spelling(f"package of {known_part.name}", package, known_part.packages)
        elif files:
            raise InputError(
                f"the sites in {pins} depend on the package; "
                f"give --package {'|'.join(known_part.packages)}"
            )
        if mhz is None:
            mhz = next((file.mhz for file in files if file.mhz), known_part.mhz)
        mhz = require_positive("the clock rate", mhz)
        if not _LEAST_MHZ <= mhz <= _MOST_MHZ:
            raise InputError(
                f"the clock rate is {mhz:g} MHz; give it in MHz, from {_LEAST_MHZ} to {_MOST_MHZ}"
            )
        for file in files:
            file.require_clock(mhz)
        return cls(
            part=known_part,
            board=known_board,
            package=package,
            pin_files=files,
            mhz=mhz,
            baud=_choose_baud(mhz, baud),
        )

    @property
    def clocks_per_bit(self) -> int:
        return round(self.mhz * 1e6 / self.baud)


def _spelling(what: str, name: str, known: Mapping[str, object]) -> str:
    for spelling in known:
        if spelling.lower() == str(name).lower():
            return spelling
    raise InputError(f"{name!r} is not a known {what}; give {', '.join(known)}")


def _fixed_by(board: Board, option: str, given: T | None, fixed: T) -> T:
    if given not in (None, fixed) and str(given).lower() != str(fixed).lower():
        raise InputError(f"--{option} is {given}, but the {board.name} has {fixed}; leave it out")
    return fixed


def _choose_baud(mhz: float, given: int | None) -> int:
    if given is not None:
        given = require_count("the baud rate", given, most=_MOST_BAUD)
    for baud in _USUAL_BAUDS if given is None else (given,):
        clocks = mhz * 1e6 / baud
        if clocks >= LEAST_CLOCKS_PER_BIT and abs(round(clocks) / clocks - 1) <= _BAUD_TOLERANCE:
            return baud
    raise InputError(
        f"at {baud} baud and {mhz:g} MHz a bit is {clocks:.3g} clocks, but it must be within "
        f"{_BAUD_TOLERANCE:.0%} of a whole number of at least {LEAST_CLOCKS_PER_BIT}; lower --baud"
    )
