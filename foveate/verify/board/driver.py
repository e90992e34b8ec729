"""A driver that compares each run of a machine with its bit-exact model's."""

import time

from foveate.build.driver import Driver
from foveate.build.end_state import EndState
from foveate.build.prediction import predict_end
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.support.errors import ToolError
from foveate_model.support.types import Progress, no_progress

_POLL_SECONDS = 0.002


class ComparingDriver(Driver):
    """A `Driver` that runs the bit-exact model while the machine is running."""

    def run_beside_model(self, timeout: float, progress: Progress) -> tuple[EndState, list[str]]:
        """The machine's end, and how it differs. No model of an analog array is exact."""
        self.start()
        progress("modelling", 0.0)
        job = self._loaded()
        model = predict_end(job.run if isinstance(job, StreamingJob) else job)
        self.wait(timeout, progress, model.counters["visits"])
        end, is_exact = self._end_state(), self._design.keywords["array"] == "digital"
        return end, [*end.differences(model)] if is_exact else []

    def wait(self, timeout: float, progress: Progress = no_progress, due_visits: int = 1) -> None:
        """Until the machine is idle, or has made no visit for `timeout` seconds."""
        visits, moved = None, time.monotonic()
        while self.busy:
            if (count := self._host.counter("visits")) != visits:
                visits, moved = count, time.monotonic()
                progress("running", count / max(due_visits, 1))
            elif time.monotonic() - moved > timeout:
                raise ToolError(
                    f"the machine has made no visit for {timeout:g} s; "
                    "load its bitstream again, or raise --timeout"
                )
            time.sleep(_POLL_SECONDS)
