import shutil

import pytest


@pytest.fixture
def written(tmp_path, examples):
    """Write a sweep's file beside copies of two graphs, and give its path."""
    shutil.copy(examples / "prism.txt", tmp_path)
    shutil.copy(examples / "cubic16.txt", tmp_path)

    def write(text, start='problems = ["prism.txt"]\nmachines = ["crossbar:4"]\n'):
        (tmp_path / "sweep.toml").write_bytes((start + text).encode())
        return tmp_path / "sweep.toml"

    return write
