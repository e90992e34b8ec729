"""Pushes given rounds through the kWTA and saves its winners, with no model in the loop."""

import json
from pathlib import Path

import cocotb

from tests.hdl.benches.board import Board


@cocotb.test()
async def record_winners(dut):
    board = Board(dut)
    await board.reset()
    recorded = []
    for scores in board.settings["rounds"]:
        for place, value in enumerate(scores):
            last = place == len(scores) - 1
            await board.send(
                "score", {"score_value": value, "score_label": place, "score_last": last}
            )
        offers = [await board.clock(score_valid=0, winner_ready=1) for _ in scores]
        recorded.append([offer["winner_label"] for offer in offers if offer["winner_valid"]])
    Path("winners.json").write_text(json.dumps(recorded))
