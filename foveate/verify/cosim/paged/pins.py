"""The protocol checker of an analog array's pins: what they set, and whether they keep time."""

from collections.abc import Iterator, Sequence

from foveate.verify.cosim.paged.shadow_state import ShadowState
from foveate_hdl.host.job import Job
from foveate_model.machines.array_port import cells_by_converter
from foveate_model.machines.machine import Pin

_SWITCHES = ("load", "select", "run")


class PinChecker:
    """Follows each change of the pins into a `ShadowState`. `faults` lists the rules broken.

    `now` has the pins' values, by their names without `array_`.
    """

    def __init__(self, job: Job, shadow: ShadowState, pins: Sequence[Pin]) -> None:
        self._job, self._shadow, build = job, shadow, job.build
        self._timing = build.machine.timing
        self._names = [pin.name.removeprefix("array_") for pin in pins]
        self._settings = [
            "gain",
            "noise",
            *(x.name.removeprefix("array_") for x in build.machine.switch_pins),
        ]
        self.now = dict.fromkeys(self._names, 0)
        lanes = range(self._timing.converters)
        self._cells = [sum(1 << x for x in served) for served in cells_by_converter(build)]
        self._codes = [0 for _ in lanes]
        # The clock at which each thing last happened.
        self._when: dict[str, float] = {}
        self.faults: list[str] = []

    def change(self, clock: int, values: Sequence[int]) -> None:
        now, self._clock = dict(zip(self._names, values, strict=True)), clock
        faults = [*self._follow_array(now)]
        for lane in range(self._timing.converters):
            faults += (f"converter {lane}: {fault}" for fault in self._follow_converter(now, lane))
        self.faults += [f"at clock {clock}, {fault}" for fault in faults]
        self.now = now

    def _since(self, event: str) -> float:
        return self._clock - self._when.get(event, -float("inf"))

    def _follow_array(self, now: dict[str, int]) -> Iterator[str]:
        before, timing = self.now, self._timing
        if now["set_valid"] and now["set_ready"]:
            self._shadow.set(now["set_cell"], now["set_slot"], now["set_code"])
        if now["set_valid"] or any(now[name] != before[name] for name in self._settings):
            self._when["setting"] = self._clock
            if now["run"]:
                yield "the array's settings change while it runs"
        for name in _SWITCHES:
            if before[name] and not now[name]:
                self._when[name] = self._clock
        for name in _SWITCHES:
            others = [other for other in _SWITCHES if other != name]
            if now[name] and any(now[x] or self._since(x) < timing.dead_clocks for x in others):
                yield f"array_{name} is high within the dead time of {' or '.join(others)}"
        if now["run"] and not before["run"]:
            self._when["start"] = self._clock
            self._shadow.run(*(now[name] for name in self._settings))
            if self._since("setting") < timing.dac_clocks:
                yield "the array runs before its DACs have settled"
        if before["run"] and not now["run"] and self._since("start") != self._job.dwell_count:
            yield f"the array ran for {self._since('start')} clocks, not {self._job.dwell_count}"

    def _follow_converter(self, now: dict[str, int], lane: int) -> Iterator[str]:
        timing, bits = self._timing, self._job.numbers.state.bits
        load, was_load, select, was_select = (
            pins[name] & self._cells[lane]
            for name in ("load", "select")
            for pins in (now, self.now)
        )
        closed, was_closed = load | select, was_load | was_select
        if closed.bit_count() > 1:
            yield "two cells are switched to it at once"
        if was_load and load != was_load:
            self._shadow.load(was_load.bit_length() - 1, self._codes[lane])
            if self._since(f"code {lane}") <= timing.dac_clocks:
                yield "a load switch opens before the DAC has settled"
        if (now["adc_valid"] & now["adc_ready"]) >> lane & 1:
            self._when[f"result {lane}"] = self._clock
        is_unread = self._since(f"result {lane}") > self._since(f"close {lane}")
        if was_select and select != was_select and is_unread:
            yield "a cell is let go before its result is taken"
        if was_closed and closed != was_closed:
            self._when[f"open {lane}"] = self._clock
        if closed and closed != was_closed:
            self._when[f"close {lane}"] = self._clock
            if self._since(f"open {lane}") < timing.dead_clocks:
                yield "a switch closes within the dead time of the last"
        if (now["dac_valid"] & now["dac_ready"]) >> lane & 1:
            self._codes[lane] = now["dac_code"] >> lane * bits & (1 << bits) - 1
            self._when[f"code {lane}"] = self._clock
            if load:
                yield "the DAC's code changes while a load switch is closed"
        if now["adc_start"] >> lane & 1:
            self._when[f"start {lane}"] = self._clock
            if not select or self._since(f"close {lane}") < timing.dead_clocks:
                yield "a conversion starts before its cell is selected"
        if now["adc_ready"] >> lane & 1 and self._since(f"start {lane}") < timing.adc_clocks:
            yield "a result is asked for within the ADC's latency"
