"""The JSON form that every command's result shares."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

FORMAT_VERSION = 1


def to_json(fields: Mapping[str, Any]) -> str:
    """One line of strict JSON, with the format's version first and arrays as lists."""
    record = {"format_version": FORMAT_VERSION, **fields}
    return json.dumps(record, allow_nan=False, default=_plain) + "\n"


def public_json(result: Any) -> str:
    """Of a dataclass: each field, unless its name starts with an underscore."""
    return to_json({name: x for name, x in vars(result).items() if not name.startswith("_")})


def _plain(value: Any) -> Any:
    return vars(value) if is_dataclass(value) else value.tolist()
