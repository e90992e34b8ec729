"""The bit-exact model, run a visit at a time and compared with what the Verilog holds."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foveate.build.jobs import PlannedJob
from foveate.build.prediction import ModelRun
from foveate.verify.cosim.paged.shadow_state import ShadowState
from foveate_hdl.fabric.torus.lines import LINES
from foveate_model.machines.array_port import converter_of
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.words import codes
from foveate_model.network.mesh import DIRECTIONS
from foveate_model.support.types import Floats, Ints
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.line_phase import LinePhaseFabricModel
from foveate_sim.paging.loop import Visit
from foveate_sim.paging.window import Window


class ReferenceModel(ModelRun):
    """`last` is the visit that the model has just made, or None once it has ended.

    A `circuit` takes the place of the model's own array.
    """

    def __init__(
        self, job: PlannedJob, circuit: ArrayModel | None = None, macro: MacroPort | None = None
    ) -> None:
        super().__init__(job, circuit, macro)
        self._job, self._cells, self._addresses = job, job.cells, job.addresses
        self.last: Visit | None = None

    def advance(self) -> None:
        self._was_stale = self.fabric.is_stale.copy()
        self.last = next(self.visits, None)

    def samples(self) -> int:
        """The codes that the cells' ADCs are to give, packed as the harness has them."""
        numbers, (cells, u, v) = self._job.numbers, self.port.sampled
        u_bits, v_bits = numbers.state.bits, numbers.output.bits
        words = codes(u, numbers.state) % 2**u_bits | codes(v, numbers.output) % 2**v_bits << u_bits
        places = self._cells[cells] * (u_bits + v_bits)
        return sum(
            word << place for word, place in zip(words.tolist(), places.tolist(), strict=True)
        )

    def differences(self, shadow: ShadowState, counters: Mapping[str, int]) -> list[str]:
        if self.last is None:
            return ["the Verilog made a visit after the model's last"]
        pairs = [*self._array(shadow, self.last), *self._memory(shadow), *self._counters(counters)]
        found = [text for pair in pairs if (text := _difference(*pair))]
        if found and self._job.build.array == "analog":
            found += self._stuck_bits(shadow)
        return found

    def _stuck_bits(self, shadow: ShadowState) -> Iterator[str]:
        """Where a converter's codes reach memory with one bit always the same, and else intact."""
        build, numbers, (cells, u, v) = self._job.build, self._job.numbers, self.port.sampled
        lanes = converter_of(build, self._cells[cells])
        for name, values, grid in (("u", u, numbers.state), ("v", v, numbers.output)):
            for lane in np.unique(lanes):
                stored = shadow.field(name)[self.port.neurons[lanes == lane]]
                flips = (stored ^ codes(values[lanes == lane], grid)) % 2**grid.bits
                bit = int(flips.max()).bit_length() - 1
                if np.unique(flips[flips > 0]).tolist() == [2**bit] and not np.ptp(
                    stored >> bit & 1
                ):
                    place, level = lane * grid.bits + bit, stored[0] >> bit & 1
                    yield f"bit {place} of array_adc_{name} looks stuck at {level}"

    def final_differences(self, u: Floats, v: Floats, counters: Mapping[str, int]) -> list[str]:
        """Against what the driver has read over the bus."""
        self.advance()
        if self.last is not None:
            return ["the Verilog ended before the model did"]
        read = [("u read from neuron", u, self.fabric.u), ("v read from neuron", v, self.fabric.v)]
        return [text for pair in (*read, *self._counters(counters)) if (text := _difference(*pair))]

    def _counters(self, counters: Mapping[str, int]) -> Iterator[tuple[str, Any, Any]]:
        return (
            (f"the count of {x}", counters[x], count) for x, count in vars(self.fabric.cost).items()
        )

    def _array(self, shadow: ShadowState, made: Visit) -> Iterator[tuple[str, Any, Any]]:
        job, cells, numbers, links = self._job, self._cells, self._job.numbers, self.port.links
        yield (
            "the focus",
            str(sorted(shadow.stored)),
            str(sorted(self._addresses[made.focus].tolist())),
        )
        yield "the switches", str(shadow.switches), str(self._switches(made.focus))
        levels = [
            *codes(made.dwell.gain, numbers.level).tolist(),
            *codes(made.dwell.noise, numbers.noise).tolist(),
        ]
        yield "the gain and the noise", str(list(shadow.levels)), str(levels)

        loaded, u = self.port.loaded
        expected = zip(cells[loaded].tolist(), codes(u, numbers.state).tolist(), strict=True)
        yield "the states loaded", str(sorted(shadow.loaded.items())), str(sorted(expected))
        yield "the bias of enabled cell", shadow.biases[cells], codes(links.biases, numbers.state)
        count, size = links.starts[-1], job.build.cells
        parts = codes(links.weights[:count], numbers.weight), links.columns[:count], links.starts
        weights = np.zeros((size, size), dtype=np.int64)
        weights[np.ix_(cells, cells)] = csr_array(parts, shape=(len(cells),) * 2).toarray()
        yield "the link between cells", shadow.links()[cells], weights[cells]

    def _switches(self, focus: Ints) -> list[int]:
        machine = self._job.mapping.machine
        if machine.mesh is None:
            return [(1 << len(focus)) - 1]
        y, x = divmod(int(focus[0]), machine.mesh.width)
        return list(astuple(Window(machine).switches_at(x, y)))

    def _memory(self, shadow: ShadowState) -> Iterator[tuple[str, Any, Any]]:
        job, fabric, numbers = self._job, self.fabric, self._job.numbers
        yield "u of neuron", shadow.field("u"), codes(fabric.u, numbers.state)
        yield "v of neuron", shadow.field("v"), codes(fabric.v, numbers.output)
        if self.mechanism.reads_scores:
            # A new gain makes others stale as well, and the count of scores shows that no more are.
            rescored = shadow.rescored[self._addresses] & self._was_stale
            yield "the staleness of neuron", rescored, self._was_stale
            yield "the bid of neuron", shadow.bids[self._addresses], codes(fabric.bids, numbers.bid)
        if isinstance(fabric, LinePhaseFabricModel):
            exists, entries = job.mapping.links_by_direction()
            for what, names, values, grid in (
                ("the line on link", LINES, fabric.lines, numbers.line),
                ("the weight of link", DIRECTIONS, fabric.network.weights, numbers.weight),
            ):
                found = np.transpose([shadow.field(name) for name in names])[exists]
                yield what, found, codes(values[entries], grid)
            yield (
                "the bias of neuron",
                shadow.field("bias"),
                codes(fabric.network.biases, numbers.state),
            )


def _difference(what: str, found: Any, expected: Any) -> str | None:
    places = np.argwhere(np.atleast_1d(found != expected))
    if not len(places):
        return None
    if np.ndim(found):
        first = tuple(places[0].tolist())
        what, found, expected = (
            f"{what} {' and '.join(map(str, first))}",
            found[first],
            expected[first],
        )
    return f"{what}: {found!s:.200} in the Verilog, and {expected!s:.200} in the model"
