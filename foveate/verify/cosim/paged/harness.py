"""The Verilog round a paged machine: models of what is off the chip, and the monitor's events.

Only the host's bus is driven from Python.
"""

from collections.abc import Iterable

from amaranth.lib.wiring import Out

from foveate.verify.cosim.monitor import call, enclose, log
from foveate.verify.cosim.options import SimulatorOptions
from foveate_hdl.arrays.macro_adapter import NAME as ADAPTER
from foveate_hdl.fabric.tables import MOST_TICKS
from foveate_hdl.fabric.visits import Fabric
from foveate_hdl.host.job import Job
from foveate_hdl.top import Top
from foveate_model.machines.array_port import array_port, cells_by_converter
from foveate_model.machines.build import PHASES, Build
from foveate_model.machines.machine import Pin
from foveate_model.machines.macro_port import PREFIX, MacroPort
from foveate_sim.fabric.clocks.arrays import run_clocks

RESET, UNDEFINED, HUNG, DONE = "XUHD"
LOAD, SET, RUN, WRITE, BID, VISIT = "LSRWBV"
PINS, CONVERT = "PC"

VISIT_COUNTERS = ("updates", "scores", "visits", "words")
TALLIES = (*(f"{phase}_clocks" for phase in PHASES), "swap_reads")


def harness(top: Top, job: Job, settings: SimulatorOptions, macro: MacroPort | None = None) -> str:
    """With a `macro`, its adapter stands in place of the models of the converters.

    The machine is taken to have hung after too many clocks in one phase, or after more cycles
    without a visit than a schedule has ticks.
    """
    seed, stalls = job.noise.seed, settings.stalls
    ports = (name for name, port in top.signature.members.items() if port.flow == Out)
    outputs = ", ".join([*ports, *_probes(["write", "visited"])])
    parts = [
        "  reg was_done = 0, was_visited = 0, was_reset = 0, was_read = 0;",
        "  reg [63:0] now = 0, waited = 0, cycles_in_vain = 0;",
        f"  integer dice = {seed % 2**31 | 1};",
        "  // With Verilator, the master would otherwise see this at the very edge that raises it.",
        "  wire prompt_ack;",
        "  assign #1 wb_ack = prompt_ack;",
        "  function ready(input unused);",
        f"    ready = ($random(dice) & 255) >= {round(stalls * 256)};",
        "  endfunction",
        _monitor(top, outputs, _longest_phase(job, stalls)),
        _analog_array(top, macro) if top.build.array == "analog" else _digital_monitor(top),
        _memory(top) if top.build.memory == "external" else "",
    ]
    body = "\n".join(parts)
    wires = {"wb_ack": "prompt_ack"}
    return enclose(top.name, top.signature, body, waves=settings.waves, wires=wires)


def _longest_phase(job: Job, stalls: float) -> int:
    """Far more clocks than any phase can take."""
    build, machine, timing = job.build, job.build.machine, job.build.machine.timing
    passes = 100 * (machine.memory_words + machine.neurons + build.cells)
    switching = build.cells * (timing.dac_clocks + timing.adc_clocks + 3 * timing.dead_clocks)
    dwell = 2 * run_clocks(Fabric.latencies(build).array, job.dwell_count)
    return round((10_000 + passes + 4 * switching + dwell) / (1 - stalls))


def _probes(names: Iterable[str]) -> list[str]:
    return [f"machine.probe_{name}" for name in names]


def _monitor(top: Top, outputs: str, longest_phase: int) -> str:
    columns = (f"write_{column}" for column in top.layout.tables["neuron"].columns)
    phases = [f"phase_{phase}" for phase in PHASES]
    gains = [*phases, "(phase_swap && machine.probe_advance && machine.probe_read)"]
    tallying = (
        f"{x} <= (was_visited ? 0 : {x}) + {gain};" for x, gain in zip(TALLIES, gains, strict=True)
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
      {log(RESET)}
      {" ".join(f"{tally} <= 0;" for tally in TALLIES)}
    end else begin
      if (machine.probe_advance && machine.probe_write != 0)
        {log(WRITE, *_probes(["write", "write_address", *columns]))}
      if (machine.probe_advance && machine.probe_bid_valid)
        {log(BID, *_probes(["bid_address", "bid_value", "bid_was_stale"]))}
      if (was_visited) {call(VISIT, *_probes(VISIT_COUNTERS), *TALLIES)}
      if (waited == 64'd{longest_phase} || cycles_in_vain > {MOST_TICKS}) {call(HUNG)}
      if (was_reset && ^{{{outputs}}} === 1'bx) {call(UNDEFINED)}
    end
  end
  always @(posedge was_done) begin repeat (4) @(posedge clk); {call(DONE)} end"""


def _digital_monitor(top: Top) -> str:
    switches = (pin.name.removeprefix("array_") for pin in top.build.machine.switch_pins)
    return f"""
  always @(posedge clk) if (!rst && machine.probe_advance) begin
    if (machine.probe_load) {log(LOAD, *_probes(["load_cell", "load_u"]))}
    if (machine.probe_set) {log(SET, *_probes(["set_cell", "set_slot", "set_code"]))}
    if (machine.probe_run) {log(RUN, *_probes(["gain", "noise", *switches]))}
  end"""


def logged_pins(build: Build, macro: MacroPort | None) -> list[Pin]:
    return [*array_port(build), *(macro.pins if macro else ())]


def _analog_array(top: Top, macro: MacroPort | None) -> str:
    """Python fills `samples` when the array has run, which for a macro includes its read-out."""
    build, words, pins = top.build, top.build.machine.words, logged_pins(top.build, macro)
    watched = [pin for pin in pins if pin.name not in ("array_adc_u", "array_adc_v")]
    top_bit, size = sum(pin.width for pin in watched) - 1, words.state_bits + words.output_bits
    working = f"{PREFIX}sense" if macro else "array_run"
    return f"""
  reg [{build.cells * size - 1}:0] samples = 0;{_adapter(macro, size) if macro else ""}
  wire [{top_bit}:0] pins = {{{", ".join(pin.name for pin in watched)}}};
  reg [{top_bit}:0] last_pins = 0;
  reg was_working = 0;
  always @(posedge clk) begin
    last_pins <= pins;
    was_working <= {working} && !rst;
    if (!rst && (pins != last_pins || array_set_valid))
      {log(PINS, "now", *(pin.name for pin in pins))}
    if (!rst && was_working && !{working}) {call(CONVERT)}
  end{"" if macro else _converters(build, size)}"""


def _adapter(macro: MacroPort, size: int) -> str:
    """A spin is high where its sample, of `size` bits, is positive."""
    answers = [pin for pin in array_port(macro.build) if pin.from_array]
    wires = {pin.name: f"adapter_{pin.name}" for pin in answers}
    names = ["clk", "rst", *(pin.name for pin in logged_pins(macro.build, macro))]
    signs = (f"!samples[{(cell + 1) * size - 1}]" for cell in reversed(range(macro.build.cells)))
    lines = [
        *(f"wire [{x.width - 1}:0] {wires.get(x.name, x.name)};" for x in (*macro.pins, *answers)),
        *(f"always @(negedge clk) {name} <= {wire};" for name, wire in wires.items()),
        f"assign {PREFIX}spin = {{{', '.join(signs)}}};",
        f"{ADAPTER} adapter ({', '.join(f'.{x}({wires.get(x, x)})' for x in names)});",
    ]
    return "".join(f"\n  {line}" for line in lines)


def _converters(build: Build, size: int) -> str:
    """An ADC gives junk until it has a result, of `size` bits."""
    words, timing, lanes = build.machine.words, build.machine.timing, []
    for lane, cells in enumerate(cells_by_converter(build)):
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
    return "\n  always @(posedge clk) array_set_ready <= ready(0);" + "".join(lanes)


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
