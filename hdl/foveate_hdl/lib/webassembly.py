"""Starting the tools that come as WebAssembly, also where address space is limited.

Their runtime reserves over 8 GB of addresses, so that it need not check each access to memory. The
tools have no setting for that, so under `ulimit -v` they start through this file, which changes it.
"""

import os
import re
import resource
import runpy
import sys
from pathlib import Path

from foveate_model.support.errors import ToolError

_GUARD_BYTES, _GROWTH_BYTES = 2**16, 2**27
# As the C library, Python, Rust, C++ and the loader say it.
_NO_MEMORY = re.compile(
    "Cannot allocate memory|MemoryError|memory allocation of|bad_alloc|out of memory"
    "|failed to map segment|can't start new thread|failed to spawn thread"
)


def script_command(script: str) -> list[str]:
    return [sys.executable, "-P", "-m", __name__, script] if _address_limit() else [script]


def require_it_had_memory(tool: str, printed: str) -> None:
    """For a tool that has failed."""
    if _NO_MEMORY.search(printed):
        limit = _address_limit()
        cause = f" under `ulimit -v {limit // 1024}`; raise that, or" if limit else ";"
        raise ToolError(f"{tool} ran out of memory{cause} use a smaller machine")


def _address_limit() -> int | None:
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def _launch() -> None:
    import platformdirs
    import wasmtime

    class UnreservedConfig(wasmtime.Config):
        def __init__(self) -> None:
            super().__init__()
            self.memory_reservation = 0
            self.memory_guard_size = _GUARD_BYTES
            self.memory_reservation_for_growth = _GROWTH_BYTES

    wasmtime.Config = UnreservedConfig  # type: ignore[misc]
    del sys.argv[0]
    # YoWASP keeps one compiled copy of a tool, and would replace it at each change of setting.
    usual = os.environ.get("YOWASP_CACHE_DIR") or platformdirs.user_cache_dir("YoWASP")
    os.environ["YOWASP_CACHE_DIR"] = str(Path(usual, "unreserved"))
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _launch()
