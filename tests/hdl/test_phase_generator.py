from functools import cache

import pytest

from foveate_hdl.lib.phase_generator import PhaseGenerator
from tests.hdl.icarus import BenchError, Design, run_bench


@cache
def design(lengths, dead_clocks):
    return Design.emit(PhaseGenerator(lengths=lengths, dead_clocks=dead_clocks))


@pytest.mark.parametrize(
    ("lengths", "dead_clocks"), [((1,), 1), ((1, 3, 2), 2), ((8, 1, 9, 1, 4), 3), ((2, 1), 5)]
)
def test_phases_match_the_model_and_never_overlap(lengths, dead_clocks, tmp_path):
    emitted = design(lengths, dead_clocks)
    run_bench("phases", emitted, tmp_path, lengths=lengths, dead_clocks=dead_clocks)


@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        (r"phase <= (\w+);", r"phase <= \1 | \1 << 1;", r"phases overlap: 11"),
        (r"phase & hold", "3'h0", r"phase is 0, expected [124]"),
    ],
    ids=["overlap", "hold ignored"],
)
def test_the_bench_finds_a_planted_fault(pattern, fault, symptom, tmp_path):
    faulty = design((1, 3, 2), 2).edited(pattern, fault)
    with pytest.raises(BenchError, match=symptom):
        run_bench("phases", faulty, tmp_path, lengths=(1, 3, 2), dead_clocks=2)
