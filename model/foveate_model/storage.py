"""The versioned file in which a run folder keeps its problem and state. It holds data, never code.

It is a numpy archive. Its entry `contents` is JSON: a table of objects, each of which refers only
to earlier ones and to the archive's other arrays.

A field whose metadata has a version "since" is left out while it has its default, and a file takes
the lowest version that holds its fields and its objects, which may be `stored_since` a version. So
a problem keeps its bytes, by which a sweep knows it.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foveate_model.devices.cell_network import CellNetwork
from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.language import graph, operations
from foveate_model.language.expr import Clocked, Expr, Phase
from foveate_model.language.variable import Variable
from foveate_model.network.schedule import Schedule
from foveate_model.problems import PROBLEMS
from foveate_model.problems.problem import Problem, Readout
from foveate_model.support.errors import InputError

FORMAT_VERSION = 5
RUN_FILE = "run.npz"

# The tags and the classes' fields are the format: to change either needs a migration.
_CLASSES: dict[str, type] = {
    "Output": operations.Output,
    "Reading": operations.Reading,
    "Gain": operations.Gain,
    "Parameter": operations.Parameter,
    "Force": operations.Force,
    "Constant": operations.Constant,
    "When": operations.When,
    "AtRate": operations.AtRate,
    "Sum": operations.Sum,
    "Product": operations.Product,
    "Apply": operations.Apply,
    "Linear": operations.Linear,
    "Reshape": operations.Reshape,
    "Named": operations.Named,
    "Variable": Variable,
    "Expr": Expr,
    "Phase": Phase,
    "Clocked": Clocked,
    "Schedule": Schedule,
    "Problem": Problem,
    "Readout": Readout,
    "Devices": Devices,
    "Subcircuit": Subcircuit,
    "Layout": NominalValues,
    "Chip": Chip,
    "CellNetwork": CellNetwork,
}


def save(folder: Path, contents: Mapping[str, Any], version: int = 1) -> None:
    """`version` is the first that has all the keys of these `contents`."""
    np.savez(folder / RUN_FILE, allow_pickle=False, **_Encoder(version).archive(contents))


def digest(contents: Mapping[str, Any]) -> str:
    """The hash by which a sweep knows a problem. Compacting its matrices does not change it."""
    file = io.BytesIO()
    for array in _Encoder(1, as_given=True).archive(contents).values():
        np.save(file, array)
    return hashlib.sha256(file.getbuffer()).hexdigest()


def load(folder: Path) -> dict[str, Any]:
    path = folder / RUN_FILE
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            stored = json.loads(archive["contents"].tobytes())
            if stored["format_version"] <= FORMAT_VERSION:
                classes = _CLASSES | PROBLEMS
                objects: list[Any] = []
                for name, values in stored["objects"]:
                    objects.append(classes[name](**_decode(values, objects, archive)))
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


class _Encoder:
    def __init__(self, version: int, *, as_given: bool = False) -> None:
        self.version, self._as_given = version, as_given
        self.objects: list[tuple[str, Any]] = []
        self.arrays: dict[str, Any] = {}
        self._places: dict[Any, int] = {}
        self._tags = {cls: tag for tag, cls in (_CLASSES | PROBLEMS).items()}

    def archive(self, contents: Mapping[str, Any]) -> dict[str, Any]:
        root = self.encode(contents)
        text = json.dumps({"format_version": self.version, "objects": self.objects, "root": root})
        return {"contents": np.frombuffer(text.encode(), dtype=np.uint8), **self.arrays}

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
            if type(value) not in self._tags:
                name = type(value).__name__
                raise InputError(f"a {name} cannot be stored; use Foveate's own classes")
            if self._as_given and getattr(value, "given_index_type", None) is not None:
                value = value.indexed_by(value.given_index_type)
            kept = [field for field in fields(value) if _is_kept(value, field)]
            values = self.encode({field.name: getattr(value, field.name) for field in kept})
            since = [getattr(value, "stored_since", 1), *(x.metadata.get("since", 1) for x in kept)]
            self.version = max(self.version, *since)
            self._places[identity] = len(self.objects)
            self.objects.append((self._tags[type(value)], values))
        return self._places[identity]


def _is_kept(value: Any, field: Field[Any]) -> bool:
    if "since" in field.metadata:
        default = field.default if field.default_factory is MISSING else field.default_factory()
        return bool(getattr(value, field.name) != default)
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
