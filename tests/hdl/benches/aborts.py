"""Every kind of access to a whole machine, aborted at every clock and followed by every other."""

import json
import random
from collections import deque
from itertools import count, product
from pathlib import Path

import cocotb
from cocotb.triggers import Timer

import foveate as fv
from foveate_hdl.fabric.registers import BUSY, START
from foveate_hdl.host.register_map import RegisterMap

PATIENCE = 1000
DROPS = ((0, 0), (0, 1), (1, 0))  # wb_cyc and wb_stb
VALUES = range(1, 8)


class Master:
    """Drives the clock and the bus, and serves an external memory that often stalls."""

    def __init__(self, dut):
        self.dut, self._memory, self._answers = dut, {}, deque()
        self._is_external = hasattr(dut, "memory_valid")

    async def clock(self, cyc, stb, address, word):
        """Gives the answer that the rising edge finds: a word, "ack", "err" or None."""
        dut = self.dut
        dut.clk.value, dut.wb_cyc.value, dut.wb_stb.value = 0, cyc, stb
        dut.wb_adr.value, dut.wb_we.value, dut.wb_dat_w.value = address, word is not None, word or 0
        if self._is_external:
            self._serve_memory()
        await Timer(5, "ns")
        answer = "err" if dut.wb_err.value else None
        if dut.wb_ack.value:
            answer = int(dut.wb_dat_r.value) if word is None else "ack"
        assert answer is None or (cyc and stb), "an answer with no request"
        dut.clk.value = 1
        await Timer(5, "ns")
        return answer

    async def access(self, address, word=None, clocks=PATIENCE):
        for _ in range(clocks):
            if (answer := await self.clock(1, 1, address, word)) is not None:
                return answer
        assert clocks < PATIENCE, "no answer"
        return None

    def _serve_memory(self):
        dut = self.dut
        dut.memory_ready.value = is_ready = random.random() < 0.4
        dut.memory_read_valid.value = answers = bool(self._answers) and random.random() < 0.4
        if answers:
            dut.memory_read_data.value = self._answers.popleft()
        if is_ready and dut.memory_valid.value == 1:
            address, enables = int(dut.memory_address.value), int(dut.memory_write.value)
            word = self._memory.get(address, 0)
            mask = sum(0xFF << 8 * x for x in range(enables.bit_length()) if enables >> x & 1)
            self._memory[address] = word & ~mask | int(dut.memory_write_data.value) & mask
            if not enables:
                self._answers.append(word)


@cocotb.test()
async def an_abort_harms_nothing(dut):
    settings = json.loads(Path("bench.json").read_text())["settings"]
    layout = RegisterMap(fv.hdl.Design(settings["machine"], **settings["options"]).build)
    master, registers = Master(dut), {x.name: x.address for x in layout.registers.values()}
    dut.rst.value = 1
    await Timer(1, "ns")
    await master.clock(0, 0, 0, None)
    dut.rst.value = 0

    window = layout.windows["link_weight" if "link" in layout.tables else "neuron_bias"].address
    entry, bystander, register, nowhere = window, window + 1, registers["dwell"], 15
    words = dict.fromkeys((entry, bystander, register), 1)
    for address, word in words.items():
        assert await master.access(address, word) == "ack"

    def other(address):
        return random.choice([x for x in VALUES if x != words.get(address)])

    firsts = product((entry, register, nowhere), (False, True))
    for (first, writes), drop, then_writes in product(firsts, DROPS, (False, True)):
        for clocks in count(1):
            word = other(first) if writes else None
            answer = await master.access(first, word, clocks)
            assert await master.clock(*drop, bystander, other(bystander)) is None
            if then_writes:
                words[bystander] = other(bystander)
                assert await master.access(bystander, words[bystander]) == "ack"
            for address in (bystander, entry, register):
                allowed = {words[address]}
                if address == first and writes:
                    allowed = {word} if answer else {word, words[address]}
                words[address] = await master.access(address)
                assert words[address] in allowed, f"word {address:#x}, after {clocks} clocks"
            if answer is not None:
                break

    # An aborted start may yet start a run, and from then on the memory is the fabric's.
    for clocks in range(1, 6):
        await master.access(registers["control"], START, clocks)
        await master.clock(0, 0, bystander, 0)
        answer = await master.access(bystander, words[bystander])
        is_busy = await master.access(registers["status"]) & BUSY
        assert answer == ("err" if is_busy else "ack")
        dut.rst.value = 1
        await master.clock(0, 0, 0, None)
        dut.rst.value = 0
    assert is_busy
