"""The Verilog round a streaming machine: the monitor, and a bus master for long bursts."""

from foveate.verify.cosim.monitor import call, enclose, log
from foveate_hdl.streaming_top import StreamingTop

RESET, WRITE, PROGRESS, HUNG, UNDEFINED, DONE = "XWPHUD"
READ, REFUSED, BURST_OVER = "REB"
BURST_FILE = "burst.txt"

_CLOCKS_A_CALL = 4096
_PATIENCE_CLOCKS = 64


def harness(top: StreamingTop, most_clocks: int, *, waves: bool) -> str:
    """The machine is taken to have hung if it is busy for far more than its `most_clocks`.

    When `bursting` is set, the master makes the accesses in `BURST_FILE`, one on each line.
    """
    outputs = "wb_ack, wb_err, wb_dat_r, busy, done, machine.probe_write"
    body = f"""
  // With Verilator, a master would otherwise see this at the very edge that raises it.
  wire prompt_ack;
  assign #1 wb_ack = prompt_ack;

  reg was_reset = 0;
  reg [63:0] elapsed = 0;
  always @(posedge clk) begin
    was_reset <= was_reset || rst;
    elapsed <= busy ? elapsed + 1 : 0;
    if (rst) {log(RESET)}
    else begin
      if (machine.probe_write) {log(WRITE, "elapsed", "machine.probe_row", "machine.probe_states")}
      if (elapsed == 64'd{2 * most_clocks}) {call(HUNG)}
      else if (was_reset && ^{{{outputs}}} === 1'bx) {call(UNDEFINED, "wb_adr")}
      else if (elapsed != 0 && !busy) {call(DONE, "elapsed")}
      else if (elapsed % {_CLOCKS_A_CALL} == {_CLOCKS_A_CALL - 1}) {call(PROGRESS)}
    end
  end

  reg bursting = 0;
  reg [31:0] writes, address, word;
  integer file, waited;
  always @(posedge bursting) begin
    file = $fopen("{BURST_FILE}", "r");
    while ($fscanf(file, "%h %h %h\\n", writes, address, word) == 3) begin
      @(negedge clk) {{wb_cyc, wb_stb, wb_we}} = {{2'b11, writes[0]}};
      wb_adr = address;
      wb_dat_w = word;
      @(negedge clk);
      for (waited = 0; !wb_ack && !wb_err && waited < {_PATIENCE_CLOCKS}; waited = waited + 1)
        @(negedge clk);
      if (!wb_ack) {log(REFUSED, "wb_adr")}
      else if (!wb_we) {log(READ, "wb_adr", "wb_dat_r")}
    end
    @(negedge clk) {{wb_cyc, wb_stb}} = 0;
    $fclose(file);
    bursting = 0;
    {call(BURST_OVER)}
  end"""
    return enclose(top.name, top.signature, body, waves=waves, wires={"wb_ack": "prompt_ack"})
