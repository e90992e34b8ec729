import errno
import signal
from pathlib import Path

import pytest

from foveate_model.support.errors import InputError
from foveate_model.support.folders import staged, temporary_folder
from tests.processes import contents

FILES = ("a.png", "result.json", "sub/result.json", "sub/z.v", "z.csv")
MOVES = 2 * len(FILES) + 1


def write(folder, text, *more, first=""):
    with staged(folder, outdates=["check.json"], first=first) as scratch:
        (scratch / "sub").mkdir()
        for name in (*FILES, *more):
            (scratch / name).write_text(text)


def standing(folder):
    return {x: (folder / x).read_text() for x in (*FILES, "check.json") if (folder / x).exists()}


@pytest.fixture
def before_each_move(tmp_path, monkeypatch):
    """With an earlier result in `tmp_path`, call an action with the number of each move."""
    write(tmp_path, "old", "check.json")
    numbers, replace = iter(range(1000)), Path.replace

    def arrange(action):
        monkeypatch.setattr(Path, "replace", lambda *x: (action(next(numbers)), replace(*x)))

    return arrange


def test_a_kill_between_moves_would_leave_no_mixture(tmp_path, before_each_move):
    seen = []
    before_each_move(lambda _: seen.append(standing(tmp_path)))
    write(tmp_path, "new")
    assert len(seen) == MOVES
    for files in seen:
        assert len(set(files.values())) <= 1
        assert "result.json" not in files or files.keys() >= set(FILES)
        assert "sub/result.json" not in files or "sub/z.v" in files
        assert "check.json" not in files or "a.png" in files


def test_the_first_file_leaves_last_and_arrives_first(tmp_path, before_each_move):
    seen = []
    before_each_move(lambda _: seen.append(standing(tmp_path)))
    write(tmp_path, "new", first="z.csv")
    assert [files for files in seen if "z.csv" not in files] == [{}]


def test_an_interrupt_waits_for_the_moves(tmp_path, before_each_move, interruptible):
    before_each_move(lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "new")
    assert standing(tmp_path) == dict.fromkeys(FILES, "new")
    assert not any(tmp_path.glob(".*"))


@pytest.mark.parametrize("failing", range(MOVES))
def test_a_move_that_fails_brings_the_earlier_result_back(failing, tmp_path, before_each_move):
    def fail(number):
        if number == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier = contents(tmp_path)
    before_each_move(fail)
    with pytest.raises(InputError, match="make room on that disk"):
        write(tmp_path, "new")
    assert contents(tmp_path) == earlier


def test_a_folder_in_a_file_s_place_is_kept(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "own" / "notes").mkdir(parents=True)
    earlier = contents(tmp_path)
    with pytest.raises(InputError, match="own is a folder"):
        write(tmp_path, "new", "own")
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize(("culprit", "remedy"), [(0, "choose another folder"), (1, "set TMPDIR")])
def test_the_folder_at_fault_is_named(culprit, remedy, tmp_path):
    with pytest.raises(InputError, match=remedy), staged(tmp_path) as x, temporary_folder() as y:
        ((x, y)[culprit] / "missing" / "file").touch()
