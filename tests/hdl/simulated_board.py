"""An FPGA's Verilog in a simulator, at the far end of a serial line or of a pseudo-terminal."""

import os
import random
import select
import subprocess
import threading
import tty
from contextlib import contextmanager

from foveate_hdl.fpga.flow import TOP
from foveate_hdl.fpga.top import RESET_CLOCKS

# For each pair of bytes on its input it sends the second if the first is 1, or else waits as long.
# It prints each byte that the chip sends in hexadecimal, and an empty line when asked with a 2.
_BENCH = """
module bench;
  localparam BIT = {clocks_per_bit};
  reg clk = 0, rx = 1;
  wire tx;
  {top} chip(.clk(clk), .uart_rx(rx), .uart_tx(tx), .busy(), .done() {unused});
  always #1 clk = ~clk;

  integer age = 0, sent = 10 * BIT, heard = -1, kind, data, file;
  reg [9:0] sending = 10'h3ff;
  reg [7:0] hearing;
  initial file = $fopen("/dev/stdin", "rb");
  always @(negedge clk)
    if (age < {reset_clocks}) age = age + 1;
    else begin
      while (sent == 10 * BIT) begin
        kind = $fgetc(file);
        data = $fgetc(file);
        sending = kind == 1 ? {{1'b1, data[7:0], 1'b0}} : 10'h3ff;
        if (kind == 2) begin $display(""); $fflush; end
        else sent = 0;
        if (kind < 0) $finish;
      end
      rx = sending[sent / BIT];
      sent = sent + 1;
      if (heard >= 0 || !tx) heard = heard + 1;
      if (heard == 9 * BIT + BIT / 2) begin $display("%h", hearing); heard = -1; end
      else if (heard % BIT == BIT / 2) hearing = {{tx, hearing[7:1]}};
    end
endmodule
"""
_IDLE_BYTES = 32


def build(verilog, folder, *, clocks_per_bit=8, simulator="verilator", unused=()):
    """The command that runs the chip. `unused` names its further outputs."""
    bench = _BENCH.format(
        top=TOP,
        clocks_per_bit=clocks_per_bit,
        reset_clocks=RESET_CLOCKS + 8,
        unused="".join(f", .{name}()" for name in unused),
    )
    (folder / "bench.v").write_text(bench + verilog)
    if simulator == "icarus":
        command, chip = ["iverilog", "-o", "chip", "bench.v"], ["vvp", "-n", folder / "chip"]
    else:
        command = ["verilator", "--binary", "-Wno-fatal", "--top-module", "bench", "bench.v"]
        command += ["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"]
        chip = [folder / "obj_dir" / "Vbench"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1800)
    assert run.returncode == 0, run.stderr
    return chip


class SimulatedBoard:
    """A byte stream to a freshly configured chip. Time passes only while it is written or read.

    Each byte in either direction is corrupted, dropped or doubled with the chance `fault_rate`.
    """

    def __init__(self, command, *, fault_rate=0.0, seed=0):
        self._chip = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._random, self._received = random.Random(seed), b""
        self.fault_rate, self.faults = fault_rate, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._chip:
            self._chip.kill()

    def write(self, data):
        data = self._spoiled(data)
        for first in range(0, len(data), 4096):  # or the pipes would fill
            self._step(b"".join(bytes([1, byte]) for byte in data[first : first + 4096]))

    def read(self, size):
        while len(self._received) < size and self._step(bytes(2 * _IDLE_BYTES)):
            pass
        taken, self._received = self._received[:size], self._received[size:]
        return taken

    def _step(self, pairs):
        self._chip.stdin.write(pairs + b"\2\0")
        self._chip.stdin.flush()
        heard = bytes(int(x, 16) for x in iter(lambda: self._chip.stdout.readline().strip(), b""))
        self._received += self._spoiled(heard)
        return heard

    def _spoiled(self, data):
        spoiled = bytearray()
        for byte in data:
            if self._random.random() < self.fault_rate:
                self.faults += 1
                wrong = byte ^ self._random.randrange(1, 256)
                spoiled += bytes(self._random.choice([[wrong], [], [byte, byte]]))
            else:
                spoiled.append(byte)
        return bytes(spoiled)


@contextmanager
def terminal(board, *, unplug_after=None):
    """The name of a pseudo-terminal that leads to the board. It goes away after so many bytes."""
    master, slave = os.openpty()
    tty.setraw(slave)
    ending = threading.Event()

    def serve():
        carried = 0
        while not ending.is_set() and (unplug_after is None or carried < unplug_after):
            if select.select([master], [], [], 0.001)[0]:
                board.write(sent := os.read(master, 256))
                carried += len(sent)
            waiting = select.select([master], [], [], 0)[0]
            os.write(master, board.read(0 if waiting else 256))
        os.close(master)

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    try:
        yield os.ttyname(slave)
    finally:
        ending.set()
        server.join()
        os.close(slave)
