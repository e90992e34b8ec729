"""The bitstream that `foveate fpga` recorded, and the connection to a board that holds it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import serial

from foveate.build.design import Design
from foveate.runs import records
from foveate.verify.board.driver import ComparingDriver
from foveate_hdl.fpga.link.framing import MOST_DIGITS
from foveate_hdl.fpga.link.serial_bus import SerialBus
from foveate_hdl.fpga.link.serial_link import WINDOW_FRAMES, LinkTraffic, SerialLink
from foveate_hdl.fpga.link.uart import FRAME_BITS
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.folders import note_input

_POLL_SECONDS = 0.02


@dataclass(frozen=True, kw_only=True)
class Bitstream:
    """A routed design, with the clock rate and the link by which a host runs it."""

    file: Path
    design: Design
    mhz: float
    meets_timing: bool
    baud: int
    link: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        note_input(path := folder / records.RESULT)
        if "bitstream" not in (record := records.read(path)):
            raise InputError(f"{folder} holds no bitstream; name one that `foveate fpga` wrote")
        try:
            return cls(
                file=folder / record["bitstream"],
                design=Design(**record["design"]),
                mhz=float(record["target_mhz"]),
                meets_timing=record["meets_timing"],
                baud=int(record["baud"]),
                link=record.get("link", "words"),  # a record with none is of a bridge with no other
            )
        except (LookupError, TypeError, ValueError) as error:
            raise records.damaged(path) from error


@contextmanager
def connected(
    bitstream: Bitstream, port: str, timeout: float
) -> Iterator[tuple[ComparingDriver, LinkTraffic | None]]:
    """A driver of the board on that port, once its signature has been checked."""
    has_bursts = bitstream.link == "bursts"
    longest_write = WINDOW_FRAMES * MOST_DIGITS * FRAME_BITS / bitstream.baud
    try:
        line = serial.Serial(
            port,
            bitstream.baud,
            timeout=_POLL_SECONDS if has_bursts else timeout,
            write_timeout=timeout + longest_write,
            exclusive=True,
        )
    except (OSError, ValueError) as error:
        raise ToolError(
            f"cannot open the port {port}: {_cause(error)}; check the cable, the port's name, "
            "your right to use it, and that no other program has it"
        ) from error
    with line:
        # A USB adapter otherwise holds each reply for 16 ms. Only some ports have the setting.
        with suppress(AttributeError, ValueError, NotImplementedError):
            line.set_low_latency_mode(True)
        link = SerialLink(_ExplainedPort(line), timeout=timeout) if has_bursts else None
        bus = link or SerialBus(_ExplainedPort(line))
        try:
            driver = ComparingDriver(bitstream.design, bus.read, bus.write, bursts=link)
        except InputError as error:
            raise InputError(
                f"the board on {port} holds another design than {bitstream.design}; "
                f"load {bitstream.file}"
            ) from error
        yield driver, link.traffic if link else None


class _ExplainedPort:
    """A serial port whose failures are `ToolError`s."""

    def __init__(self, line: serial.Serial) -> None:
        self._line = line

    def read(self, size: int) -> bytes:
        with self._explaining():
            return self._line.read(size)

    def write(self, data: bytes) -> None:
        with self._explaining():
            self._line.write(data)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ToolError(
                f"the port {self._line.port} has failed: {_cause(error)}; check the cable"
            ) from error


def _cause(error: BaseException) -> str:
    """pyserial wraps the system's reason in words of its own."""
    return str(getattr(error.__context__, "strerror", None) or error)
