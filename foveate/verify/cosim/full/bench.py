"""The cocotb bench, inside the simulator: the ADC's digital side, which asks over the relay."""

from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from foveate.verify.cosim.full.relay import ANSWERS, QUESTIONS


@cocotb.test()
async def sequencer_hears_the_circuit(dut: Any) -> None:
    await Timer(1, "ns")
    with Path(QUESTIONS).open("wb", buffering=0) as questions, Path(ANSWERS).open() as answers:
        while True:
            await dut.heed.value_change
            questions.write(b"?")
            if not (code := answers.readline().strip()):
                return
            dut.adc_code.value = int(code)
