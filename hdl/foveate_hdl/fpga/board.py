"""A development board, and the reading of its file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foveate_hdl.fpga.constraints import PinFile
from foveate_hdl.fpga.parts import BOARDS, LEAST_MHZ, MOST_MHZ, PARTS, Part, spelling
from foveate_hdl.lib.verilog.names import plain
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_between
from foveate_model.support.settings import one_of, parse_toml, read_text, require_known

_NEEDED = ("part", "package", "oscillator_mhz", "pins")
_OPTIONAL = ("loader", "held_high", "io_standard")
_USUAL_PINS = ("clk", "uart_rx", "uart_tx", "busy", "done")
_RESERVED = r"rst|signature|metadata|pins|elaborate|(wb|phase|array|memory)_.*"
_PIN = r"[A-Za-z_]\w*(\[\d+\])?"


@dataclass(frozen=True, kw_only=True)
class Board:
    """An FPGA on a board, with its oscillator and its wiring.

    `pins` and `held_high` give each pin's site. openFPGALoader knows the board as `loader`.
    """

    path: Path
    part: Part
    package: str
    oscillator_mhz: float
    pins: Mapping[str, str]
    held_high: Mapping[str, str]
    io_standard: str
    loader: str | None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def has_only_usual_pins(self) -> bool:
        return self.pins.keys() <= set(_USUAL_PINS)

    @classmethod
    def read(cls, board: str | os.PathLike[str]) -> Self:
        """A board that Foveate knows, by its name, or any by its .toml file."""
        path = BOARDS.get(str(board).lower(), Path(board))
        if path.suffix.lower() != ".toml":
            raise InputError(
                f"{str(board)!r} is not a known board; give {one_of([*BOARDS, 'a .toml file'])}"
            )
        document = parse_toml(path, read_text(path), 'part = "up5k"')
        try:
            return cls._of(path, document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _of(cls, path: Path, document: dict[str, Any]) -> Self:
        require_known("key", document, _NEEDED + _OPTIONAL)
        pins, held_high = _sites("pins", document, _PIN), _sites("held_high", document, r"\w+")
        if missing := [key for key in _NEEDED if key not in document]:
            raise InputError(f"it has no {missing[0]}; give {', '.join(_NEEDED)}")
        part, loader = PARTS[spelling("part", document["part"], PARTS)], document.get("loader")
        if unplaced := [pin for pin in _USUAL_PINS if pin not in pins]:
            raise InputError(f"its pins lack {unplaced[0]}; give {', '.join(_USUAL_PINS)}")
        if both := pins.keys() & held_high.keys():
            raise InputError(f"{min(both)} is under both pins and held_high; keep one")
        if taken := [pin for pin in held_high if re.fullmatch(_RESERVED, pin)]:
            raise InputError(f"{taken[0]} is the name of a signal of the design's; give another")
        if altered := [pin for pin in held_high if plain(pin) != pin]:
            raise InputError(
                f"a port of the Verilog cannot be called {altered[0]}; "
                f"give another name, such as {plain(f'pin_{altered[0]}')}"
            )
        return cls(
            path=path,
            part=part,
            package=spelling(f"package of {part.name}", document["package"], part.packages),
            oscillator_mhz=require_between(
                "oscillator_mhz", document["oscillator_mhz"], LEAST_MHZ, MOST_MHZ
            ),
            pins=pins,
            held_high=held_high,
            io_standard=_word("io_standard", document.get("io_standard", "LVCMOS33"), r"\w+"),
            loader=None if loader is None else _word("loader", loader, r"\w[\w.+-]*"),
        )

    def pin_file(self) -> PinFile:
        """Its pins and its oscillator, as the router takes them."""
        sites = {**self.pins, **self.held_high}
        return PinFile.of(self.path, self.part, sites, self.io_standard, self.oscillator_mhz)


def _sites(key: str, document: Mapping[str, Any], pin_pattern: str) -> dict[str, str]:
    if not isinstance(table := document.get(key, {}), dict):
        raise InputError(f'{key} is not a table; write [{key}], and then lines such as pin = "G2"')
    if strays := [name for name in _NEEDED + _OPTIONAL if name in table]:
        raise InputError(f"{strays[0]} is under [{key}]; move its line above the first table")
    return {
        _word("a pin's name", pin, pin_pattern): _word(f"{pin}'s site", site, r"\w+").upper()
        for pin, site in table.items()
    }


def _word(what: str, value: object, pattern: str) -> str:
    """It goes into Verilog, a pin file or a command, so it may hold nothing of their syntax."""
    if type(value) not in (str, int) or not re.fullmatch(pattern, str(value), re.ASCII):
        raise InputError(f"{what} is {value!r:.60}; give one word of letters and digits")
    return str(value)
