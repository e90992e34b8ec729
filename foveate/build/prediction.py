"""A job on the bit-exact model: the machine's answer and counters, with no Verilog simulated."""

import time
from dataclasses import replace

from foveate.build.end_state import EndState
from foveate.build.jobs import PlannedJob
from foveate.build.results import FabricResult
from foveate_hdl.arrays.macro_adapter import MacroAdapter
from foveate_hdl.fabric.visits import Fabric
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.streaming.run import StreamingRun
from foveate_model.support.types import Floats, Ints
from foveate_sim.attention import parse_attention
from foveate_sim.fabric.clocks import clocks_of
from foveate_sim.fabric.clocks.visits import ClockSettings
from foveate_sim.fabric.holding import HoldTimer
from foveate_sim.fabric.streaming import StreamingModel
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan
from foveate_sim.paging.sparse import SparseFabricModel


class RecordingPort(ArrayModel):
    """An array port that passes all on to the `array`, and keeps what the last visit moved."""

    def __init__(self, array: ArrayModel, counts_steps: bool) -> None:
        self.array, self.shape, self._counts_steps = array, array.shape, counts_steps

    def load(self, cells: Ints, u: Floats) -> None:
        self.loaded = cells, u
        self.array.load(cells, u)

    def connect(self, links: Links, cells: Ints, neurons: Ints, turns: Ints) -> None:
        self.links, self.neurons = links, neurons
        self.array.connect(links, cells, neurons, turns)

    def hold(self, taus: float | Floats) -> None:
        self.array.hold(taus)

    def run(self, dwell: Dwell) -> int:
        steps = self.array.run(dwell)
        return steps if self._counts_steps else 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        self.sampled = cells, *self.array.sample(cells)
        return self.sampled[1:]


class ModelRun:
    """A job on the model. It makes its `visits` on demand, and `timing` counts their clocks.

    An `array` takes the place of the model's own. A `macro`'s adapter keeps the fabric waiting.
    """

    def __init__(
        self, job: PlannedJob, array: ArrayModel | None = None, macro: MacroPort | None = None
    ) -> None:
        def recording(own: ArrayModel) -> ArrayModel:
            self.port = RecordingPort(array or own, counts_steps=build.array == "digital")
            return self.port

        self._job, build = job, job.build
        chosen = plan(
            job.mapping.problem, build.machine, build.stepper, "step", job.numbers, recording
        )
        fabric = replace(chosen, schedule=job.schedule).start(job.noise)
        assert isinstance(fabric, SparseFabricModel)
        self.mechanism = mechanism = parse_attention(job.mechanism)
        registers = mechanism, job.jump, job.ages, job.dwell_count
        adapter = MacroAdapter.latencies(macro) if macro else None
        latencies = Fabric.latencies(build)._replace(adapter=adapter)
        settings = ClockSettings(*registers, job.cells, latencies)
        self.fabric, self.timing = fabric, clocks_of(build, settings, fabric)
        run = job.schedule, job.visits, job.counted_dwell
        self.visits = visit(
            fabric, mechanism, *run, HoldTimer(build, settings, self.timing, self.port)
        )

    def end_state(self) -> EndState:
        """What the host would read, if the run ended now."""
        fabric, counters = self.fabric, vars(self.fabric.cost) | {"clocks": self.timing.clocks}
        return EndState.paged(self._job, fabric.u, fabric.v, fabric.lines, counters)


def predict_end(
    run: PlannedJob | StreamingRun, array: ArrayModel | None = None, macro: MacroPort | None = None
) -> EndState:
    """Make the whole run on the model. A paged machine's clocks come from its cycle model."""
    if isinstance(run, StreamingRun):
        model = StreamingModel(run)
        for _ in model.advance():
            pass
        return EndState.streaming(run, model.states, model.counters)
    paged = ModelRun(run, array, macro)
    for _ in paged.visits:
        pass
    return paged.end_state()


def predict(
    run: PlannedJob | StreamingRun, array: ArrayModel | None = None, macro: MacroPort | None = None
) -> FabricResult:
    """What the machine would answer and count."""
    started = time.perf_counter()
    return predict_end(run, array, macro).result(time.perf_counter() - started)
