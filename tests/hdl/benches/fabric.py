"""The wired fabric against the models, on every clock of random visits."""

import random

import cocotb

from foveate_sim.fabric.kwta import winners
from foveate_sim.fabric.window import Window
from tests.hdl.benches.board import Board
from tests.hdl.benches.torus import origin_pins, random_origin, swap_pins, switch_pins, torus

PHASES = ("score", "move", "swap", "relax")


@cocotb.test()
async def visits_follow_the_models(dut):
    board = Board(dut)
    machine = torus(*board.settings["shape"], **board.settings["options"])
    async for _ in board.episodes():
        visits = Visits(board, machine)
        for _ in range(8):
            await visits.wait_for_enable()
            origin = await visits.score()
            await visits.dead_time()
            swaps = await visits.move(origin)
            await visits.dead_time()
            await visits.swap(swaps)
            await visits.dead_time()
            await visits.idle("relax", machine.timing.relax_clocks)


class Visits:
    """The manual's timing table, a method to each row."""

    def __init__(self, board, machine):
        self.board = board
        self.machine = machine
        self.window = Window(machine)

    def pins(self, phase, **exceptions):
        """The outputs while `phase` alone is high and both streams are shut."""
        return {
            **{f"phase_{name}": name == phase for name in PHASES},
            **origin_pins(self.window),
            **switch_pins(self.window, "array_"),
            "array_run": phase == "relax",
            "score_ready": 0,
            "swap_valid": 0,
            **exceptions,
        }

    async def idle(self, phase, clocks=1, **exceptions):
        for _ in range(clocks):
            await self.board.clock(**self.pins(phase, **exceptions))

    async def dead_time(self):
        await self.idle(None, self.machine.timing.dead_clocks)

    async def wait_for_enable(self):
        await self.idle(None, self.machine.timing.dead_clocks - 1)
        while random.random() < self.board.stall_chance:
            await self.idle(None, enable=0)
        await self.idle(None, enable=1)

    async def score(self):
        scores = self.board.random_scores(random.randint(1, 6))
        origins = [random_origin(self.machine, self.window) for _ in scores]
        for place, (value, (x, y)) in enumerate(zip(scores, origins, strict=True), start=1):
            last = place == len(scores)
            score = {"score_value": value, "score_x": x, "score_y": y, "score_last": last}
            await self.board.send("score", score, **self.pins("score", score_ready=1))
        await self.idle("score")
        return origins[winners(scores, 1)[0]]

    async def move(self, origin):
        await self.idle("move")
        old_switches = switch_pins(self.window, "array_")
        swaps = self.window.move(*origin)
        await self.idle("move", 2, **old_switches)
        await self.idle("move")
        return swaps

    async def swap(self, swaps):
        for swap in swaps:
            await self.board.receive("swap", swap_pins(swap), **self.pins("swap", swap_valid=1))
        await self.idle("swap")
