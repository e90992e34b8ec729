from concurrent.futures import Future

from foveate.explore.workers import as_finished


class Recorder(list):
    def submit(self, work, name):
        self.append(name)
        (future := Future()).set_result(work(name))
        return future


def shares(*groups):
    slots = [Recorder(), Recorder()]
    outcomes = as_finished(str.upper, [[(name,) for name in group] for group in groups], slots)
    assert sorted(x.result() for _, x in outcomes) == sorted("".join(groups).upper())
    return sorted(map("".join, slots))


def test_a_group_stays_with_one_slot():
    assert shares("abc", "def") == ["abc", "def"]


def test_the_last_group_is_shared_rather_than_leave_a_slot_idle():
    assert [len(share) for share in shares("abcd")] == [2, 2]
