"""numba's cache on disk, checked so that stale or damaged code is compiled again.

numba itself looks only at a kernel's own file, though it compiles in helpers and constants from
others, and it trusts whatever it reads.
"""

# mypy: allow-untyped-calls

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.core import caching, serialize

_OWN_IMPORT = re.compile(rb"^(?:from|import) (foveate_[\w.]+)(?: import (\([^)]*|.*))?", re.M)


@cache
def _source(module: ModuleType) -> bytes:
    return Path(inspect.getfile(module)).read_bytes()


def _imports(module: ModuleType) -> list[ModuleType]:
    """The project's modules that this one imports, or imports from."""
    names = []
    for home, members in _OWN_IMPORT.findall(_source(module)):
        names += [home, *(home + b"." + member for member in re.findall(rb"\w+", members))]
    return [sys.modules[name] for name in map(bytes.decode, names) if name in sys.modules]


@cache
def _fingerprint(module: ModuleType) -> bytes:
    """A hash of the module's source, and of all that it imports directly or not."""
    found = [module]
    for known in found:
        found += [other for other in dict.fromkeys(_imports(known)) if other not in found]
    return hashlib.sha256(b"".join(map(_source, found))).digest()


class _CheckedCode(caching.CompileResultCacheImpl):
    """Stores compiled code with a checksum that covers its sources too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = _fingerprint(sys.modules[function.__module__])

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._sources + code).digest()

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        code = serialize.dumps(super().reduce(compiled))
        return self._checksum(code), code

    def rebuild(self, context: Any, entry: tuple[bytes, bytes]) -> Any:
        checksum, code = entry
        if checksum != self._checksum(code):
            raise ValueError("the cached code is stale or damaged")
        return super().rebuild(context, pickle.loads(code))


class _KernelCache(caching.FunctionCache):
    """One kernel's cache. An entry that fails to load empties it."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise any kind
            try:
                self.flush()
            except OSError:
                self.disable()
            return None


def keep_on_disk(kernel: Any) -> None:
    """As `cache=True` does, if some folder can be written."""
    with suppress(RuntimeError):
        kernel._cache = _KernelCache(kernel.py_func)
