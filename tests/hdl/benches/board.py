"""A design's pins, one clock at a time.

A bench names the pins that matter on each clock. Named inputs are driven and the rest get random
values; named outputs are checked, and no output may ever be X. cocotb seeds `random`.
"""

import json
import random
from pathlib import Path

from cocotb.triggers import Timer


class Board:
    def __init__(self, dut):
        job = json.loads(Path("bench.json").read_text())
        self.settings = job["settings"]
        self.stall_chance = 0.0
        self._dut = dut
        self._inputs = {name: dut[name] for name in job["inputs"]}
        self._outputs = {name: dut[name] for name in job["outputs"]}

    async def episodes(self, stall_chances=(0.0, 0.2, 0.6)):
        """Yield after each reset. All but the first interrupt the design in the midst of work."""
        for self.stall_chance in stall_chances:
            await self.reset()
            yield
            for _ in range(random.randint(3, 60)):
                await self.clock()

    async def reset(self):
        await self._set_inputs({}, rst=1)
        await self._rise()

    async def clock(self, **pins):
        """Run one clock, and return the outputs as they stood just before its rising edge."""
        await self._set_inputs(pins, rst=0)
        seen = {name: self._read(name) for name in self._outputs}
        for name in sorted(pins.keys() - self._inputs.keys()):
            assert seen[name] == pins[name], f"{name} is {seen[name]}, expected {pins[name]}"
        await self._rise()
        return seen

    async def send(self, stream, payload, **pins):
        """Put one item, sooner or later, into a stream that must be ready throughout."""
        valid, pins = f"{stream}_valid", {f"{stream}_ready": 1, **pins}
        while random.random() < self.stall_chance:
            await self.clock(**{valid: 0}, **pins)
        await self.clock(**{valid: 1}, **payload, **pins)

    async def receive(self, stream, payload, **pins):
        """Take one item, sooner or later, from a stream that must offer it throughout."""
        ready, pins = f"{stream}_ready", {f"{stream}_valid": 1, **payload, **pins}
        while random.random() < self.stall_chance:
            await self.clock(**{ready: 0}, **pins)
        await self.clock(**{ready: 1}, **pins)

    def random_input(self, name):
        return random.getrandbits(len(self._inputs[name]))

    def random_scores(self, count):
        """Scores drawn from a few values, the extremes among them, so that ties are common."""
        greatest = (1 << len(self._inputs["score_value"])) - 1
        values = [0, greatest, *(self.random_input("score_value") for _ in range(count))]
        return random.choices(random.sample(values, random.randint(1, len(values))), k=count)

    async def _set_inputs(self, pins, *, rst):
        self._dut.clk.value = 0
        self._dut.rst.value = rst
        for name, handle in self._inputs.items():
            handle.value = int(pins[name]) if name in pins else self.random_input(name)
        await Timer(5, "ns")

    async def _rise(self):
        self._dut.clk.value = 1
        await Timer(5, "ns")

    def _read(self, name):
        bits = str(self._outputs[name].value)
        assert not bits.strip("01"), f"{name} is undefined: {bits}"
        return int(bits, 2)
