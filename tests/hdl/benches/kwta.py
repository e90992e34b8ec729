"""The kWTA against its model, on random rounds both shorter and longer than k."""

import random

import cocotb

from foveate_sim.paging.kwta import winners
from tests.hdl.benches.board import Board


@cocotb.test()
async def winners_follow_the_model(dut):
    board = Board(dut)
    k = board.settings["k"]
    async for _ in board.episodes():
        for _ in range(20):
            scores = board.random_scores(random.randint(1, 2 * k + 4))
            labels = [board.random_input("score_label") for _ in scores]
            for place, (value, label) in enumerate(zip(scores, labels, strict=True), start=1):
                score = {"score_value": value, "score_label": label}
                await board.send(
                    "score", {**score, "score_last": place == len(scores)}, winner_valid=0
                )
            best = winners(scores, k)
            for place in best:
                winner = {"winner_value": scores[place], "winner_label": labels[place]}
                await board.receive(
                    "winner", {**winner, "winner_last": place == best[-1]}, score_ready=0
                )
