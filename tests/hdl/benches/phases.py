"""The phase generator against its model, on every clock, under random enables and holds."""

import random

import cocotb

from foveate_sim.fabric.phases import PhaseClock
from tests.hdl.benches.board import Board


@cocotb.test()
async def phases_follow_the_model(dut):
    board = Board(dut)
    async for _ in board.episodes():
        model = PhaseClock(board.settings["lengths"], board.settings["dead_clocks"])
        for _ in range(200):
            stalled = random.random() < board.stall_chance
            enable = random.random() >= board.stall_chance
            hold = board.random_input("hold") if stalled else 0
            phase = (await board.clock(enable=enable, hold=hold))["phase"]
            assert phase.bit_count() <= 1, f"phases overlap: {phase:b}"
            expected = 0 if model.phase is None else 1 << model.phase
            assert phase == expected, f"phase is {phase}, expected {expected}"
            model.tick(enable=enable, hold=hold)
