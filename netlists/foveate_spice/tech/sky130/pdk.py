"""Finding the PDK, and taking from it the few model cards that the cells use.

The PDK wraps each transistor in a subcircuit with up to 180 cards, one for each range of sizes, and
ngspice would copy them all for every instance.
"""

import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from foveate_model.devices.subcircuits import cards_of
from foveate_model.support.errors import ToolError
from foveate_model.support.types import Floats
from foveate_spice.ir.names import number
from foveate_spice.tech.sky130.transistors import Size

RANDOM_VALUES = ("toxe", "vth0", "voff", "nfactor")
"""Those of a model that the PDK's mismatch varies."""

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
_MAGIC_RULES = "libs.tech/magic/sky130A.tech"
_REMEDY = "install sky130A with ciel, volare or open_pdks, and set PDK_ROOT to the folder above it"
# As open_pdks writes a random term, and as SkyWater does.
_MISMATCH = re.compile(r"\+ ?(mc_mm_switch|\w+_slope\w*_spectre) ?\*[^}]*")
_SPREAD = re.compile(r"(?:agauss\([^)]*\)|_spectre) ?\*(.*_slope\d?) ?/ ?sqrt")
_BOUND = re.compile(r" ([lw]m(?:in|ax)) ?= ?(\S+)")
_ASSIGNMENT = re.compile(r"(\w+) ?= ?(\{[^}]*\}|[^\s{]+)")


class TransistorModel(NamedTuple):
    """A transistor's model. `spreads` has each random value's deviation, at a gate of 1 µm²."""

    size: Size
    values: dict[str, str]
    spreads: dict[str, float]

    def text(self, name: str, changes: Mapping[str, str] | None = None) -> str:
        pairs = [f"{key}={value}" for key, value in {**self.values, **(changes or {})}.items()]
        rows = (" ".join(pairs[k : k + 8]) for k in range(0, len(pairs), 8))
        return "\n+ ".join([f".model {name} {self.size.kind}mos", *rows])

    def drawn(self, copies: int, normals: Floats) -> dict[str, str]:
        """One transistor's `RANDOM_VALUES`, if they lie so many deviations from their means."""
        root_area = math.sqrt(self.size.width * self.size.length * copies)
        return {
            key: number(
                float(self.values[key].strip("{}")) + normal * self.spreads[key] / root_area
            )
            for key, normal in zip(RANDOM_VALUES, normals, strict=True)
            if key in self.spreads
        }


def model_cards(corner: str, sizes: Iterable[Size]) -> list[str]:
    """A `.model` card for each size, with no random mismatch, after the values that they need."""
    parameters, models = read_models(corner, sizes)
    return [*parameters, *(model.text(size.model) for size, model in models.items())]


def read_models(
    corner: str, sizes: Iterable[Size], *, with_spreads: bool = False
) -> tuple[list[str], dict[Size, TransistorModel]]:
    """The `.param` cards that the models need, and the model of each size."""
    transistors, parameters = model_folders()

    def file_of(kind: str, part: str) -> Path:
        folder = Path(str(transistors).replace("{kind}", kind))
        return folder / f"sky130_fd_pr__{kind}fet_01v8__{part}.spice"

    files = {kind: file_of(kind, f"{corner}.pm3") for kind in "np"}
    cards = {kind: _cards(file) for kind, file in files.items()}
    slopes = _values(*(file_of(kind, "mismatch.corner") for kind in "np")) if with_spreads else None
    models = {size: _model(size, cards[size.kind], files[size.kind], slopes) for size in sizes}
    stress = _values(parameters / "lod.spice")
    formulas = " ".join(value for model in models.values() for value in model.values.values())
    needed = sorted(set(re.findall(r"sky130_\w+", formulas)))
    if unknown := [name for name in needed if name not in stress]:
        raise ToolError(f"the PDK's models need {unknown[0]}, which lod.spice lacks; {_REMEDY}")
    return [f".param {name}={stress[name]}" for name in needed], models


def magic_rules() -> Path:
    """Magic's technology file, which has the design rules and the wires' capacitances."""
    root = os.environ.get("PDK_ROOT", "")
    for top in ("sky130A", "") if root else ():
        if os.path.isfile(file := Path(root, top, _MAGIC_RULES)):  # noqa: PTH113, it never raises
            return file
    fault = f"PDK_ROOT is {root}, which has no" if root else "PDK_ROOT is not set, so there is no"
    raise ToolError(f"{fault} sky130A/{_MAGIC_RULES}; {_REMEDY}")


def model_folders() -> tuple[Path, Path]:
    """That of the transistors, and that of the parameters."""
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


def _values(*files: Path) -> dict[str, str]:
    return dict(_ASSIGNMENT.findall(" ".join(card for file in files for card in _cards(file))))


def _model(
    size: Size, cards: Iterable[str], file: Path, slopes: Mapping[str, str] | None
) -> TransistorModel:
    fitting = []
    for card in (card for card in cards if card.startswith(".model")):
        bounds = {name: round(float(x) * 1e6, 4) for name, x in _BOUND.findall(card)}
        spans = {"w": size.width, "l": size.length}
        if all(bounds.get(f"{x}min", 0) <= spans[x] <= bounds.get(f"{x}max", 0) for x in spans):
            fitting.append((bounds["wmax"], bounds["lmax"], card))
    if not fitting:
        raise ToolError(f"{file} has no model for {size.width:g} by {size.length:g} µm; {_REMEDY}")
    *_, card = min(fitting)  # a size on the border of two ranges takes the lower, as in ngspice
    values = dict(_ASSIGNMENT.findall(_MISMATCH.sub("", card)))
    return TransistorModel(size, values, {} if slopes is None else _spreads(card, slopes, file))


def _spreads(card: str, slopes: Mapping[str, str], file: Path) -> dict[str, float]:
    """Each random term is a product of numbers and a named slope, over the root of the area."""
    spreads = {}
    for key, value in _ASSIGNMENT.findall(card):
        if term := _SPREAD.search(value):
            factors = re.findall(r"[^*() ]+", term[1])
            spreads[key] = math.prod(float(slopes.get(factor, factor)) for factor in factors)
    if "vth0" not in spreads:
        raise ToolError(f"{file} does not give its transistors' mismatch; {_REMEDY}")
    return spreads
