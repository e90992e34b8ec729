"""The JSON form that every command's result shares.

A command names its files to `provenance.require_replaceable` before it works, and writes them
through `provenance.recorded`:

    with recorded(folder, "solve", outdates=...) as scratch:
        (scratch / "result.json").write_text(result.to_json())

That records the command line, the versions and the files of `scratch`, and removes an earlier
report. A report shows only those files, so write there every picture and table that it needs. The
outside tools are known from the result: ngspice by a `deck`, and the Verilog `simulator` by name.
"""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from foveate_model.support.errors import InputError

FORMAT_VERSION = 1
RESULT = "result.json"


def to_json(fields: Mapping[str, Any]) -> str:
    """One line of strict JSON, with the format's version first and arrays as lists."""
    record = {"format_version": FORMAT_VERSION, **fields}
    return json.dumps(record, allow_nan=False, default=_plain) + "\n"


def result_file(command: str) -> str:
    """A check and a yield have their own, so that they can share a circuit's folder."""
    return f"{command}.json" if command in ("check", "yield") else RESULT


def read(path: Path, newest: int = FORMAT_VERSION) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        if (version := record["format_version"]) <= newest:
            return dict(record)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or error}; name a folder that a run has written"
        ) from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged(path) from error
    raise InputError(
        f"{path} has format version {version}, and this Foveate reads up to {newest}; upgrade it"
    )


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged; make the run again")


def _plain(value: Any) -> Any:
    return vars(value) if is_dataclass(value) else value.tolist()
