"""The Verilog round a machine: a clock, models of what is off the chip, and a monitor.

Only the host's bus is driven from Python. The monitor writes what it sees to `TRACE`, one event a
line: a letter, then numbers in hexadecimal. At the events that need Python it also toggles `heed`.
"""

from collections.abc import Iterable

from amaranth.lib.wiring import In

from foveate_hdl.host.tables import MOST_TICKS
from foveate_hdl.top import Top
from foveate_model.array_port import array_port, converter_of, switch_pins
from foveate_model.build import PHASES

NAME = "bench"
TRACE = "trace.txt"
WAVES = "waves.vcd"
CLOCK_NS = 10

RESET, UNDEFINED, HUNG, DONE = "XUHD"
LOAD, SET, RUN, WRITE, BID, VISIT = "LSRWBV"
PINS, CONVERT = "PC"

VISIT_COUNTERS = ("updates", "scores", "visits", "words")
TALLIES = (*(f"{phase}_clocks" for phase in PHASES), "swap_reads")


def harness(top: Top, *, stalls: float, seed: int, patience: int, waves: bool) -> str:
    """`stalls` is the chance that a memory or a converter is not ready on a clock.

    The machine is taken to have hung after `patience` clocks in one phase, or more cycles without
    a visit than a schedule has ticks.
    """
    ports = top.signature.members
    is_driven = {name: ports[name].flow == In for name in ports}
    declarations = [
        f"  {'reg' if is_driven[name] else 'wire'} [{member.shape - 1}:0] {name}"
        + (" = 0;" if is_driven[name] else ";")
        for name, member in ports.items()
    ]
    wires = {name: name for name in ["clk", "rst", *ports]} | {"wb_ack": "prompt_ack"}
    connections = ", ".join(f".{port}({wire})" for port, wire in wires.items())
    outputs = ", ".join([*(x for x in ports if not is_driven[x]), *_probes(["write", "visited"])])
    parts = [
        f"`timescale 1ns / 1ps\nmodule {NAME};",
        "  reg clk = 0, rst = 1, heed = 0;",
        "  reg was_done = 0, was_visited = 0, was_reset = 0, was_read = 0;",
        "  reg [63:0] now = 0, waited = 0, cycles_in_vain = 0;",
        f"  integer trace, dice = {seed % 2**31 | 1};",
        *declarations,
        "  // With Verilator, the master would otherwise see this at the very edge that raises it.",
        "  wire prompt_ack;",
        "  assign #1 wb_ack = prompt_ack;",
        f"  {top.name} machine ({connections});",
        f"  always #{CLOCK_NS // 2} clk = !clk;",
        f'  initial trace = $fopen("{TRACE}", "w");',
        f'  initial begin $dumpfile("{WAVES}"); $dumpvars(0, machine); end' if waves else "",
        "  function ready(input unused);",
        f"    ready = ($random(dice) & 255) >= {round(stalls * 256)};",
        "  endfunction",
        _monitor(top, outputs, patience),
        _converters(top) if top.build.array == "analog" else _digital_monitor(top),
        _memory(top) if top.build.memory == "external" else "",
        "endmodule\n",
    ]
    return "\n".join(filter(None, parts))


def _log(letter: str, *values: str) -> str:
    return f'$fdisplay(trace, "{letter}{" %h" * len(values)}"{"".join(f", {x}" for x in values)});'


def _call(letter: str, *values: str) -> str:
    return f"begin {_log(letter, *values)} $fflush(trace); heed <= !heed; end"


def _probes(names: Iterable[str]) -> list[str]:
    return [f"machine.probe_{name}" for name in names]


def _monitor(top: Top, outputs: str, patience: int) -> str:
    columns = (f"write_{column}" for column in top.layout.tables["neuron"].columns)
    phases = [f"phase_{phase}" for phase in PHASES]
    gains = [*phases, "(phase_swap && machine.probe_advance && machine.probe_read)"]
    tallying = (
        f"{x} <= was_visited ? 0 : {x} + {gain};" for x, gain in zip(TALLIES, gains, strict=True)
    )
    return f"""
  reg [63:0] {", ".join(f"{tally} = 0" for tally in TALLIES)};
  always @(posedge clk) begin
    now <= now + 1;
    was_reset <= was_reset || rst;
    was_done <= done;
    was_visited <= !rst && machine.probe_advance && machine.probe_visited;
    waited <= {" || ".join(phases)} ? waited + 1 : 0;
    was_read <= phase_read;
    cycles_in_vain <= was_visited || !busy ? 0 : cycles_in_vain + (was_read && !phase_read);
    {" ".join(tallying)}
    if (rst) begin
      {_log(RESET)}
      {" ".join(f"{tally} <= 0;" for tally in TALLIES)}
    end else begin
      if (machine.probe_advance && machine.probe_write != 0)
        {_log(WRITE, *_probes(["write", "write_address", *columns]))}
      if (machine.probe_advance && machine.probe_bid_valid)
        {_log(BID, *_probes(["bid_address", "bid_value"]))}
      if (was_visited) {_call(VISIT, *_probes(VISIT_COUNTERS), *TALLIES)}
      if (waited == {patience} || cycles_in_vain > {MOST_TICKS}) {_call(HUNG)}
      if (was_reset && ^{{{outputs}}} === 1'bx) {_call(UNDEFINED)}
    end
  end
  always @(posedge was_done) begin repeat (4) @(posedge clk); {_call(DONE)} end"""


def _digital_monitor(top: Top) -> str:
    switches = (pin.name.removeprefix("array_") for pin in switch_pins(top.build))
    return f"""
  always @(posedge clk) if (!rst && machine.probe_advance) begin
    if (machine.probe_load) {_log(LOAD, *_probes(["load_cell", "load_u"]))}
    if (machine.probe_set) {_log(SET, *_probes(["set_cell", "set_slot", "set_code"]))}
    if (machine.probe_run) {_log(RUN, *_probes(["gain", "noise", *switches]))}
  end"""


def _converters(top: Top) -> str:
    """Python fills `samples` when the array has run. An ADC gives junk until it has a result."""
    build, words, timing = top.build, top.build.machine.words, top.build.machine.timing
    pins = [pin.name for pin in array_port(build)]
    watched = [pin for pin in array_port(build) if pin.name not in ("array_adc_u", "array_adc_v")]
    top_bit, size = sum(pin.width for pin in watched) - 1, words.state_bits + words.output_bits
    lanes = []
    for lane in range(timing.converters):
        cells = [x for x in range(build.cells) if converter_of(build, x) == lane]
        selected = " | ".join(
            f"(array_select[{x}] ? samples[{x * size} +: {size}] : 0)" for x in cells
        )
        u = f"array_adc_u[{lane * words.state_bits} +: {words.state_bits}]"
        v = f"array_adc_v[{lane * words.output_bits} +: {words.output_bits}]"
        lanes.append(f"""
  reg [{size - 1}:0] result_{lane} = 0;
  reg [63:0] due_{lane} = 0;
  always @(posedge clk) begin
    array_dac_ready[{lane}] <= ready(0);
    if (rst || array_adc_valid[{lane}] && array_adc_ready[{lane}]) begin
      array_adc_valid[{lane}] <= 0;
      {{{v}, {u}}} <= $random(dice);
      due_{lane} = 0;
    end else if (array_adc_start[{lane}]) begin
      result_{lane} = {selected or 0};
      due_{lane} = now + {timing.adc_clocks - 1};
    end
    if (due_{lane} != 0 && now >= due_{lane}) if (ready(0)) begin
      array_adc_valid[{lane}] <= 1;
      {{{v}, {u}}} <= result_{lane};
    end
  end""")
    return f"""
  reg [{build.cells * size - 1}:0] samples = 0;
  wire [{top_bit}:0] pins = {{{", ".join(pin.name for pin in watched)}}};
  reg [{top_bit}:0] last_pins = 0;
  reg was_running = 0;
  always @(posedge clk) begin
    array_set_ready <= ready(0);
    last_pins <= pins;
    was_running <= array_run && !rst;
    if (!rst && (pins != last_pins || array_set_valid)) {_log(PINS, "now", *pins)}
    if (!rst && was_running && !array_run) {_call(CONVERT)}
  end{"".join(lanes)}"""


def _memory(top: Top) -> str:
    """It starts full of junk, and answers reads in order, a clock later at the earliest."""
    size, depth = top.signature.members["memory_write"].shape, top.layout.problem_memory.depth
    return f"""
  reg [{8 * size - 1}:0] memory [0:{depth - 1}];
  reg [{8 * size - 1}:0] answers [0:15];
  reg [{8 * size - 1}:0] word;
  reg [3:0] asked = 0, answered = 0;
  integer place, part;
  initial for (place = 0; place < {depth}; place = place + 1)
    memory[place] = {{{size}{{$random(dice)}}}};
  always @(posedge clk) begin
    memory_ready <= ready(0);
    memory_read_valid <= 0;
    if (rst) answered = asked;
    else if (memory_valid && memory_ready) begin
      word = memory[memory_address];
      for (part = 0; part < {size}; part = part + 1)
        if (memory_write[part]) word[8 * part +: 8] = memory_write_data[8 * part +: 8];
      memory[memory_address] = word;
      answers[asked] = word;
      asked = asked + (memory_write == 0);
    end
    if (answered != asked) if (ready(0)) begin
      memory_read_valid <= 1;
      memory_read_data <= answers[answered];
      answered = answered + 1;
    end
  end"""
