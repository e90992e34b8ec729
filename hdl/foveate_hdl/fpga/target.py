"""The FPGA target: a part, package, pins, clock and link, checked and completed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from foveate_hdl.fpga.board import Board
from foveate_hdl.fpga.constraints import PinFile
from foveate_hdl.fpga.link.protocol import LINKS
from foveate_hdl.fpga.link.uart import LEAST_CLOCKS_PER_BIT
from foveate_hdl.fpga.parts import LEAST_MHZ, MOST_MHZ, PARTS, Part, spelling
from foveate_hdl.fpga.pll import Pll
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive

USUAL_BAUDS = (1_000_000, 115_200, 9_600)
FAST_BAUDS = (3_000_000, *USUAL_BAUDS)

_BAUD_TOLERANCE = 0.02
_MOST_BAUD = MOST_MHZ * 10**6
_PLL_SHORTFALL = 0.1  # how far below a rate the PLL may look for one that suits a baud rate
_ROUTING_SPREAD = 0.05  # by which one route's rate differs from another's


@dataclass(frozen=True, kw_only=True)
class Target:
    """An FPGA to route for. Without a `package` or `pin_files`, the flow chooses them.

    The machine runs at `mhz`, from the `pll` if there is one, and otherwise from the clock pin.
    It has the first of the `bauds` that suits. Only a rate that the flow chose `may_slow`.
    """

    part: Part
    board: Board | None
    package: str | None
    pin_files: tuple[PinFile, ...]
    link: str
    bauds: Sequence[int]
    mhz: float
    pll: Pll | None = None
    may_slow: bool = False

    @classmethod
    def choose(
        cls,
        *,
        part: str | None = None,
        board: str | os.PathLike[str] | None = None,
        package: str | None = None,
        pins: str | os.PathLike[str] | None = None,
        mhz: float | None = None,
        baud: int | None = None,
        link: str | None = None,
        bauds: Sequence[int] = USUAL_BAUDS,
    ) -> Self:
        known_board = None if board is None else Board.read(board)
        if known_board:
            part = _fixed_by(known_board, "part", part, known_board.part.name)
            package = _fixed_by(known_board, "package", package, known_board.package)
        if part is None:
            raise InputError(f"no FPGA is named; give --part {'|'.join(PARTS)}, or --board")
        known_part = PARTS[spelling("part", part, PARTS)]

        files = () if pins is None else (PinFile.read(Path(pins), known_part),)
        if package is not None:
            package = spelling(f"package of {known_part.name}", package, known_part.packages)
        elif files:
            raise InputError(
                f"the sites in {pins} depend on the package; "
                f"give --package {'|'.join(known_part.packages)}"
            )
        mhz = None if mhz is None else _require_rate(mhz)
        stated = next((file.mhz for file in files if file.mhz), known_part.mhz)
        pin_mhz = _require_rate(known_board.oscillator_mhz if known_board else mhz or stated)
        for file in files:
            file.require_clock(pin_mhz)
        target = cls(
            part=known_part,
            board=known_board,
            package=package,
            pin_files=(known_board.pin_file(), *files) if known_board else files,
            link=known_part.link if link is None else spelling("link", link, LINKS),
            bauds=bauds
            if baud is None
            else [require_count("the baud rate", baud, most=_MOST_BAUD)],
            mhz=pin_mhz,
        )
        if known_board:
            target = target._on_board(known_board, mhz)
        target._require_baud()
        return target

    @property
    def baud(self) -> int:
        return next(baud for baud in self.bauds if _suits(self.mhz, baud))

    @property
    def clocks_per_bit(self) -> int:
        return round(self.mhz * 1e6 / self.baud)

    def slowed(self, fmax_mhz: float) -> Self | None:
        """One whose PLL a design of that rate should meet when it is routed again."""
        return self._with_pll(fmax_mhz * (1 - _ROUTING_SPREAD)) if self.may_slow else None

    def _on_board(self, board: Board, mhz: float | None) -> Self:
        """Logic on further pins must follow the oscillator, so by default it gets no PLL."""
        has_further_pins = len(self.pin_files) > 1 or not board.has_only_usual_pins
        if mhz == board.oscillator_mhz or (mhz is None and has_further_pins):
            return self
        if has_further_pins:
            raise InputError(
                f"--mhz is {mhz:g}, but further pins must follow the {board.name}'s oscillator of "
                f"{board.oscillator_mhz:g} MHz; leave it out"
            )
        if mhz is None:
            return replace(self, may_slow=True)._with_pll(self.part.pll_mhz) or self
        if with_pll := self._with_pll(mhz):
            return with_pll
        raise InputError(
            f"the PLL makes no rate from {mhz * (1 - _PLL_SHORTFALL):g} to {mhz:g} MHz that suits "
            f"{self.bauds[-1]} baud; change --mhz or --baud"
        )

    def _with_pll(self, most_mhz: float) -> Self | None:
        """At the fastest baud rate that a rate near `most_mhz` suits, the fastest such rate."""
        assert self.board
        settings = self.part.family.pll.settings(self.board.oscillator_mhz)
        near = [x for x in settings if most_mhz * (1 - _PLL_SHORTFALL) <= x.mhz <= most_mhz]
        pll = next((x for baud in self.bauds for x in near if _suits(x.mhz, baud)), None)
        return None if pll is None else replace(self, mhz=pll.mhz, pll=pll)

    def _require_baud(self) -> None:
        if not any(_suits(self.mhz, baud) for baud in self.bauds):
            baud = self.bauds[-1]
            raise InputError(
                f"at {baud} baud and {self.mhz:g} MHz a bit is {self.mhz * 1e6 / baud:.3g} clocks, "
                f"but it must be within {_BAUD_TOLERANCE:.0%} of a whole number of at least "
                f"{LEAST_CLOCKS_PER_BIT}; lower --baud"
            )


def _fixed_by(board: Board, option: str, given: str | None, fixed: str) -> str:
    if given is not None and str(given).lower() != fixed.lower():
        raise InputError(f"--{option} is {given}, but the {board.name} has {fixed}; leave it out")
    return fixed


def _require_rate(mhz: float) -> float:
    mhz = require_positive("the clock rate", mhz)
    if not LEAST_MHZ <= mhz <= MOST_MHZ:
        raise InputError(
            f"the clock rate is {mhz:g} MHz; give it in MHz, from {LEAST_MHZ} to {MOST_MHZ}"
        )
    return mhz


def _suits(mhz: float, baud: int) -> bool:
    clocks = mhz * 1e6 / baud
    return clocks >= LEAST_CLOCKS_PER_BIT and abs(round(clocks) / clocks - 1) <= _BAUD_TOLERANCE
