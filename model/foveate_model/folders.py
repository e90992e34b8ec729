"""Writing results whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foveate_model.errors import InputError

_SCRATCH = ".staging-"


@contextmanager
def staged(folder: Path, outdates: Iterable[str] = (), last: str = "result.json") -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The files named in `outdates` describe what is replaced, and are removed then. The file
    `last` moves last, so that whoever finds it can rely on the files it names.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch:
            yield Path(scratch)
            for name in outdates:
                (folder / name).unlink(missing_ok=True)
            files = [x.relative_to(scratch) for x in Path(scratch).rglob("*") if x.is_file()]
            for file in sorted(files, key=lambda x: (-len(x.parts), x.name == last)):
                (folder / file).parent.mkdir(exist_ok=True)
                (scratch / file).replace(folder / file)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror or error}); choose another folder"
        ) from error


def clear_staging(folder: Path) -> None:
    """Remove what killed runs have left. No other run may be writing there."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        shutil.rmtree(scratch, ignore_errors=True)
