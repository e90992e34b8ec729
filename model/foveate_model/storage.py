"""The versioned file in which a run folder keeps its problem and state. It holds data, never code.

It is a numpy archive. Its entry `contents` is JSON: a table of objects, each of which refers only
to earlier ones and to the archive's other arrays.

A field whose metadata has a version "since" is left out while it has its default, and a file takes
the lowest version that holds it. So a problem keeps its bytes, by which a sweep knows it.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np
from scipy.sparse import csr_array

from foveate_model.chips import Chip, Layout
from foveate_model.devices import Devices
from foveate_model.errors import InputError
from foveate_model.language import graph
from foveate_model.language.clocked import Clocked, Phase
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Operation
from foveate_model.language.variable import Variable
from foveate_model.problem import Problem
from foveate_model.problems.ising import Ising
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.qap import GraphMatching, Qap
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.tsp import Tsp
from foveate_model.schedule import Schedule
from foveate_model.subcircuits import Subcircuit

FORMAT_VERSION = 2
RUN_FILE = "run.npz"

# These classes' names and fields are the format: to change one needs a migration.
_CLASSES = {
    cls.__name__: cls
    for cls in (
        *get_args(Operation),
        *(Variable, Expr, Phase, Clocked, Schedule, Problem),
        *(Devices, Subcircuit, Layout, Chip),
        *(Ising, MaxCut, Qubo, Tsp, Qap, GraphMatching, TwoLabel, Membrane),
    )
}


def save(folder: Path, contents: Mapping[str, Any], version: int = 1) -> None:
    """`version` is the first that has all the keys of these `contents`."""
    writer = _Writer(version)
    root = writer.encode(contents)
    text = json.dumps({"format_version": writer.version, "objects": writer.objects, "root": root})
    encoded = np.frombuffer(text.encode(), dtype=np.uint8)
    np.savez(folder / RUN_FILE, contents=encoded, allow_pickle=False, **writer.arrays)


def load(folder: Path) -> dict[str, Any]:
    path = folder / RUN_FILE
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            stored = json.loads(archive["contents"].tobytes())
            if stored["format_version"] <= FORMAT_VERSION:
                objects: list[Any] = []
                for name, values in stored["objects"]:
                    objects.append(_CLASSES[name](**_decode(values, objects, archive)))
                return dict(_decode(stored["root"], objects, archive))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or error}; name a folder that a run has written"
        ) from error
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged; make the run again") from error
    raise InputError(
        f"{path} has format version {stored['format_version']}, and this Foveate reads up to "
        f"{FORMAT_VERSION}; upgrade it"
    )


class _Writer:
    def __init__(self, version: int) -> None:
        self.version = version
        self.objects: list[tuple[str, Any]] = []
        self.arrays: dict[str, Any] = {}
        self._places: dict[Any, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.ndarray():
                self.arrays[name := f"array{len(self.arrays)}"] = value
                return {"array": name}
            case np.generic():
                return value.item()
            case csr_array():
                return {"csr": self.encode((value.data, value.indices, value.indptr, value.shape))}
            case tuple() | list():
                return [self.encode(item) for item in value]
            case Mapping():
                return {"mapping": {key: self.encode(item) for key, item in value.items()}}
            case None | int() | float() | str():
                return value
            case Expr():
                # Operands first, so that a deep graph needs no deep recursion.
                for node in graph.walk([value], into=lambda node: node.key not in self._places):
                    self._place(node.key, node)
                return {"object": self._places[value.key]}
        return {"object": self._place(id(value), value)}

    def _place(self, identity: Any, value: Any) -> int:
        if identity not in self._places:
            name = type(value).__name__
            if _CLASSES.get(name) is not type(value):
                raise InputError(f"a {name} cannot be stored; use Foveate's own classes")
            kept = [field for field in fields(value) if _is_kept(value, field)]
            values = self.encode({field.name: getattr(value, field.name) for field in kept})
            self.version = max([self.version, *(x.metadata.get("since", 1) for x in kept)])
            self._places[identity] = len(self.objects)
            self.objects.append((name, values))
        return self._places[identity]


def _is_kept(value: Any, field: Field[Any]) -> bool:
    if "since" in field.metadata:
        return bool(getattr(value, field.name) != field.default)
    return field.init and field.metadata.get("stored", True)


def _decode(value: Any, objects: list[Any], archive: Mapping[str, Any]) -> Any:
    match value:
        case {"array": name}:
            return archive[name]
        case {"object": place}:
            return objects[place]
        case {"csr": parts}:
            *arrays, shape = _decode(parts, objects, archive)
            matrix = csr_array(tuple(arrays), shape=shape)
            matrix.check_format()
            return matrix
        case {"mapping": items}:
            return {key: _decode(item, objects, archive) for key, item in items.items()}
        case list():
            return tuple(_decode(item, objects, archive) for item in value)
    return value
