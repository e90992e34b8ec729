"""A file's bytes, unpacked and within the size limit."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foveate_model.support.errors import InputError
from foveate_model.support.folders import note_input

MAX_BYTES = 2**28

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ\0": lzma}


@dataclass(frozen=True)
class Source:
    """`pick` is the k of `FILE#k`, which chooses one of a file's problems."""

    path: Path
    content: bytes
    pick: int | None

    @classmethod
    def load(cls, name: str | Path) -> Self:
        path, pick = Path(name), None
        try:
            if (numbered := re.fullmatch(r"(.+)#(-?\d{1,9})", str(name))) and not path.exists():
                path, pick = Path(numbered[1]), int(numbered[2])
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            note_input(path)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{path}: {cause}: name a file that can be read") from None
        module = next((x for start, x in _UNPACKERS.items() if content.startswith(start)), None)
        if module and len(content) <= MAX_BYTES:
            try:
                content = module.open(io.BytesIO(content)).read(MAX_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                fault = f"damaged {module.__name__} data ({error})"
                raise InputError(f"{path}: {fault}: fetch it again") from None
        if len(content) > MAX_BYTES:
            raise InputError(
                f"{path}: it holds more than the limit of {MAX_BYTES >> 20} MiB: "
                "use a smaller problem"
            )
        if not content:
            raise InputError(f"{path}: the file is empty: name one that holds a problem")
        return cls(path, content, pick)

    @property
    def suffix(self) -> str:
        """In lower case, and ignoring that of a compressed file."""
        return Path(re.sub(r"\.(gz|bz2|xz)$", "", self.path.name.lower())).suffix

    @property
    def is_sheet(self) -> bool:
        return self.suffix in (".csv", ".tsv")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Name the file in the errors of code that knows only its numbers."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
