"""What a run answers with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from foveate import records
from foveate_model.instance import Reading, Sense


@dataclass(frozen=True, kw_only=True)
class Result:
    """The answer in the problem's own terms. An infeasible one has no `value` or `solution`.

    Each field is also a key of the JSON form, unless its name starts with an underscore.
    """

    seed: int
    seconds: float
    value: float | None
    sense: Sense
    feasible: bool
    solution: Any
    cost: Mapping[str, int]
    warnings: tuple[str, ...]
    read: Reading | None = None

    def to_json(self) -> str:
        solution = self.solution
        if isinstance(solution, Mapping):  # JSON's keys are text
            solution = {str(name): value for name, value in solution.items()}
        return records.public_json(replace(self, solution=solution))

    def __str__(self) -> str:
        return "\n".join([*self._summary(), *(f"warning: {text}" for text in self.warnings)])

    def _summary(self) -> list[str]:
        if self.value is None:
            return [f"no feasible answer, after {self.seconds:.3g} s"]
        sense = "maximising" if self.sense == "max" else "minimising"
        value = self.value if isinstance(self.value, int) else f"{self.value:.10g}"
        return [f"value {value} ({sense}), in {self.seconds:.3g} s"]


def cost(*, updates: int, scores: int = 0, visits: int = 0, words: int = 0) -> dict[str, int]:
    return {"updates": updates, "scores": scores, "visits": visits, "words": words}
