"""A problem's loading, recorded for a host that has no Python."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate.build.design import Design
from foveate.build.driver import Driver
from foveate.build.jobs import PlannedJob
from foveate_hdl.host.quantisation import quantisation_warnings
from foveate_hdl.host.register_map import WORD_BYTES, AddressMap
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_hdl.soc.load_image import load_image, output_places
from foveate_model.problems.formulations import Solvable
from foveate_model.support.types import Ints


@dataclass(frozen=True, eq=False)
class RecordedLoad:
    """The `writes` by which the driver loads a `job`: a byte address and a word in each row."""

    layout: AddressMap
    job: PlannedJob | StreamingJob
    writes: Ints

    @property
    def seed(self) -> int:
        return (self.job.run if isinstance(self.job, StreamingJob) else self.job).noise.seed

    def warnings(self) -> list[str]:
        if isinstance(self.job, StreamingJob):
            return [*self.job.run.program.warnings()]
        return [*quantisation_warnings(self.job), *self.job.shortfalls()]

    def image(self) -> bytes:
        return load_image(self.layout.signature, self.writes, output_places(self.layout, self.job))


class _RecordingDriver(Driver):
    """A driver that sees an idle machine, and notes what it would write there."""

    def __init__(self, design: Design, layout: AddressMap) -> None:
        readings = {layout.registers["signature"].address * WORD_BYTES: layout.signature}
        self._layout, self._written = layout, list[int]()
        super().__init__(design, lambda at: readings.get(at, 0), lambda *x: self._written.extend(x))

    def recorded(self) -> RecordedLoad:
        writes = np.array(self._written, dtype=np.int64).reshape(-1, 2)
        return RecordedLoad(self._layout, self._loaded(), writes)


def record_load(design: Design, layout: AddressMap, problem: Solvable, **run: Any) -> RecordedLoad:
    """The options of the `run` are those of `Driver.load`."""
    driver = _RecordingDriver(design, layout)
    driver.load(problem, **run)
    return driver.recorded()
