"""Finding the PDK, and taking from it the few model cards that the cells use.

The PDK wraps each transistor in a subcircuit with up to 180 cards, one for each range of sizes, and
ngspice would copy them all for every instance.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from foveate_model.devices.subcircuits import cards_of
from foveate_model.support.errors import ToolError

# Under the root: the folder of the transistors' files, and that of the parameters.
_LAYOUTS = [
    (f"{top}libs.ref/sky130_fd_pr/spice", f"{top}libs.tech/ngspice/parameters")
    for top in ("sky130A/", "sky130B/", "")
] + [
    (f"{top}cells/{{kind}}fet_01v8", f"{top}models/parameters")
    for top in (
        *("sky130_fd_pr/", "sky130/src/sky130_fd_pr/", ""),
        *("skywater-pdk-libs-sky130_fd_pr/", "libraries/sky130_fd_pr/latest/"),
        *("skywater-pdk/libraries/sky130_fd_pr/latest/", "sky130_fd_pr/latest/", "latest/"),
    )
]
_REMEDY = "install sky130A with ciel, volare or open_pdks, and set PDK_ROOT to the folder above it"
# As open_pdks writes a random term, and as SkyWater does.
_MISMATCH = re.compile(r"\+ ?(mc_mm_switch|\w+_slope\w*_spectre) ?\*[^}]*")
_ASSIGNMENT = re.compile(r"(\w+) ?= ?(\{[^}]*\}|[^\s{]+)")


class Size(NamedTuple):
    """The size in µm of a transistor of the kind "n" or "p"."""

    kind: str
    width: float
    length: float

    @property
    def model(self) -> str:
        return f"{self.kind}fet_w{self.width * 1e3:.0f}_l{self.length * 1e3:.0f}"


def model_cards(corner: str, sizes: Iterable[Size]) -> list[str]:
    """A `.model` card for each size, with no random mismatch, after the values that they need."""
    transistors, parameters = _folders()
    pattern = str(transistors / f"sky130_fd_pr__{{kind}}fet_01v8__{corner}.pm3.spice")
    files = {kind: Path(pattern.replace("{kind}", kind)) for kind in "np"}
    cards = {kind: _cards(file) for kind, file in files.items()}
    models = [_model(size, cards[size.kind], files[size.kind]) for size in sizes]
    stress = dict(_ASSIGNMENT.findall(" ".join(_cards(parameters / "lod.spice"))))
    needed = sorted(set(re.findall(r"sky130_\w+", " ".join(models))))
    if unknown := [name for name in needed if name not in stress]:
        raise ToolError(f"the PDK's models need {unknown[0]}, which lod.spice lacks; {_REMEDY}")
    return [*(f".param {name}={stress[name]}" for name in needed), *models]


def _folders() -> tuple[Path, Path]:
    if not (root := os.environ.get("PDK_ROOT")):
        raise ToolError(f"sky130 cells need the SKY130 PDK, and PDK_ROOT is not set; {_REMEDY}")
    for transistors, parameters in _LAYOUTS:
        if os.path.isfile(Path(root, parameters, "lod.spice")):  # noqa: PTH113, it never raises
            return Path(root, transistors), Path(root, parameters)
    raise ToolError(f"PDK_ROOT is {root}, which holds no SKY130 models; {_REMEDY}")


def _cards(file: Path) -> list[str]:
    try:
        return [card.lower() for _, card in cards_of(file.read_text(errors="replace"))]
    except OSError as error:
        raise ToolError(f"{file}: {error.strerror}; {_REMEDY}") from None


def _model(size: Size, cards: Iterable[str], file: Path) -> str:
    for card in (card for card in cards if card.startswith(".model")):
        values = dict(_ASSIGNMENT.findall(_MISMATCH.sub("", card)))
        spans = {"w": size.width, "l": size.length}
        # A size on the border of two ranges takes the lower, as in ngspice.
        if all(
            float(values.get(f"{x}min", 0))
            < microns * 1e-6 - 1e-12
            < float(values.get(f"{x}max", 0))
            for x, microns in spans.items()
        ):
            pairs = [f"{name}={value}" for name, value in values.items()]
            rows = (" ".join(pairs[k : k + 8]) for k in range(0, len(pairs), 8))
            return "\n+ ".join([f".model {size.model} {size.kind}mos", *rows])
    raise ToolError(f"{file} has no model for {size.width:g} by {size.length:g} µm; {_REMEDY}")
