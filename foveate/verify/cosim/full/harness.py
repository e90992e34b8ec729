"""The Verilog round a sequencer. It starts one run, whose first busy clock is clock 0."""

from amaranth.lib.wiring import Out

from foveate.build.sequencing import TOP
from foveate.verify.cosim.monitor import call, enclose, log
from foveate_hdl.sequencer.top import Sequencer
from foveate_model.machines.sequencing.nodes import clock_node
from foveate_model.machines.sequencing.timetable import Timetable

PINS, CONVERT, TAKEN, SENSE, SAMPLE, DONE = "PCTSBD"


def watched_pins(sequencer: Sequencer) -> list[str]:
    """The numbers of a `PINS` event, after its clock. The harness stands in for a missing slot."""
    outputs = [name for name, port in sequencer.signature.members.items() if port.flow == Out]
    return list(dict.fromkeys([*outputs, "noise_slot"]))


def harness(sequencer: Sequencer, *, cycles: int, waves: bool) -> str:
    """It stops the run after so many `cycles`, and gives up on one that is a clock overdue."""
    timetable = sequencer.timetable
    pins, ports = watched_pins(sequencer), sequencer.signature.members
    width = sum(ports[name].shape if name in ports else 64 for name in pins)
    body = f"""{"" if timetable.noise else _own_slots(timetable)}
  reg signed [63:0] now = -2;
  wire [{width - 1}:0] pins = {{{", ".join(pins)}}};
  reg [{width - 1}:0] last_pins = 0;
  always @(posedge clk) now <= now + 1;
  always @(negedge clk) begin
    rst <= now < -1;
    start <= now == -1;
    stop <= cycle == {cycles - 1};
    last_pins <= pins;
    if (now == 0 || now > 0 && pins !== last_pins) {log(PINS, "now", *pins)}
    if (now >= 0 && (done || now > {timetable.run_clocks(cycles)})) {call(DONE)}
    {f"else if (adc_ready) {call(CONVERT, 'now')}" if timetable.restoration.kwta_rounds else ""}
    {f"else if (poll) {call(SENSE, 'now')}" if timetable.polls else ""}
    {f"else if (sample) {call(SAMPLE, 'now')}" if timetable.monitor else ""}
  end{_adc() if timetable.restoration.kwta_rounds else ""}"""
    return enclose(TOP, sequencer.signature, body, waves=waves)


def _adc() -> str:
    """Python sets `adc_code` within the clock. A fault in a code need not change the winners, so
    the monitor also looks at the code as the kWTA takes it.
    """
    return f"""
  always @(negedge clk) adc_valid <= adc_ready;
  always @(posedge clk) if (adc_valid) {log(TAKEN, "machine.restorer.kwta.score_value")}"""


def _own_slots(timetable: Timetable) -> str:
    """The circuit's own noise keeps the model's time too, though the sequencer injects none."""
    clocks = ", ".join(clock_node(stage.number) for stage in timetable.spans)
    return f"""
  reg [63:0] running = 0;
  wire [63:0] noise_slot = running / {timetable.hold_clocks};
  always @(posedge clk) if (|{{{clocks}}}) running <= running + 1;"""
