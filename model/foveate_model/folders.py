"""Writing results whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foveate_model.errors import InputError


@contextmanager
def staged(folder: Path, outdates: Iterable[str] = (), last: str = "result.json") -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The files named in `outdates` describe what is replaced, and are removed then. The file
    `last` moves last, so that whoever finds it can rely on the files it names.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as scratch:
            yield Path(scratch)
            for name in outdates:
                (folder / name).unlink(missing_ok=True)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == last):
                file.replace(folder / file.name)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror or error}); choose another folder"
        ) from error
