"""The boundary logic against its model, on every clock of random rolls and jumps."""

import cocotb

from foveate_sim.fabric.window import Window
from tests.hdl.benches.board import Board
from tests.hdl.benches.torus import origin_pins, random_origin, swap_pins, switch_pins, torus


@cocotb.test()
async def moves_follow_the_model(dut):
    board = Board(dut)
    machine = torus(*board.settings["shape"])
    async for _ in board.episodes():
        window = Window(machine)
        for _ in range(25):
            x, y = random_origin(machine, window)
            before = {"swap_valid": 0, **switch_pins(window)}
            move = {"move_x": x, "move_y": y}
            await board.send("move", move, moving=0, **origin_pins(window), **before)

            swaps = window.move(x, y)
            busy = {"move_ready": 0, **origin_pins(window)}
            for _ in range(2):
                await board.clock(moving=1, **busy, **before)
            after = switch_pins(window)
            for swap in swaps:
                await board.receive("swap", swap_pins(swap), moving=0, **busy, **after)
