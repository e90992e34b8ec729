"""The emitted kWTA as a function, for tests that compare something with it."""

import json
from functools import cache
from operator import index

from foveate_hdl.lib.kwta import KWinners
from tests.hdl.icarus import Design, run_bench

LABEL_BITS = 16


@cache
def kwta_design(k, score_bits):
    return Design.emit(KWinners(k=k, score_bits=score_bits, label_bits=LABEL_BITS))


def rtl_winners(rounds, *, k, folder, score_bits=16):
    """For each list of unsigned scores, the positions that win under Icarus, best first."""
    rounds = [[index(score) for score in scores] for scores in rounds]
    for scores in rounds:
        if not scores or min(scores) < 0 or max(scores) >> score_bits:
            raise ValueError(f"{scores} is not a round of unsigned {score_bits}-bit scores")
    run_bench("kwta_recorder", kwta_design(k, score_bits), folder, rounds=rounds)
    return json.loads((folder / "winners.json").read_text())
