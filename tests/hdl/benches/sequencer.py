"""The sequencer against its model on every clock, with random starts, stops, codes and stalls."""

import random
from pathlib import Path

import cocotb

from foveate_model import storage
from foveate_model.machines.sequencing.nodes import settled_node
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_sim.fabric.sequencer import SequencerModel
from tests.hdl.benches.board import Board


@cocotb.test()
async def the_sequencer_follows_the_model(dut):
    board = Board(dut)
    timetable = Timetable(storage.load(Path())["problem"], **board.settings)
    has_adc = bool(timetable.restoration.kwta_rounds)

    async def clock(stop_chance):
        start, stop = random.random() < 0.3, random.random() < stop_chance
        code, adc = None, {}
        if has_adc:
            code = board.random_input("adc_code") if random.random() >= board.stall_chance else None
            adc = {"adc_valid": 0} if code is None else {"adc_valid": 1, "adc_code": code}
        detectors = {settled_node(x.number): random.random() < 0.4 for x in timetable.polls}
        bits = {"bits": board.random_input("bits")} if timetable.monitor else {}
        seen = await board.clock(start=start, stop=stop, **adc, **detectors, **bits, **model.pins)
        assert seen.keys() == model.pins.keys()
        model.tick(
            start=start,
            stop=stop,
            code=code,
            settled=[x for x in detectors if detectors[x]],
            **bits,
        )

    async def run(stop_chance):
        while not model.pins["busy"]:
            await clock(stop_chance)
        while model.pins["busy"]:
            await clock(stop_chance)

    async for _ in board.episodes():
        model = SequencerModel(timetable)
        # A whole run and a stopped one; in the later episodes, a reset comes in mid-run.
        if not board.stall_chance:
            await run(stop_chance=0)
            await run(stop_chance=0.7)
        for _ in range(random.randint(50, 250)):
            await clock(stop_chance=0.1)
