"""The base classes of every command's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foveate.runs import records
from foveate_model.problems.instance import Answer, ReadSummary, Sense

_MOST_NAMES = 8


@dataclass(frozen=True, kw_only=True)
class Result:
    """A command's result. It prints as the command does.

    Each field is also a key of the JSON form, but for a `folder` and any with an underscore.
    `read` tells how the problem's file was read, and its warnings are among the result's.
    """

    seed: int | None = None
    seconds: float
    warnings: tuple[str, ...] = ()
    read: ReadSummary | None = None

    def __post_init__(self) -> None:
        of_reading = self.read["warnings"] if self.read else []
        missing = (text for text in of_reading if text not in self.warnings)
        object.__setattr__(self, "warnings", (*missing, *self.warnings))

    def to_json(self) -> str:
        return records.to_json(self._record())

    def __str__(self) -> str:
        read = [describe_reading(self.read)] if self.read else []
        return "\n".join([*self._summary(), *read, *(f"warning: {text}" for text in self.warnings)])

    def _record(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name[0] != "_" and name != "folder"}

    def _summary(self) -> list[str]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class AnswerResult(Result):
    """An answer in the problem's own terms.

    An infeasible one has a `value` and a `solution` only if it names the constraints `broken`.
    """

    seed: int
    value: float | None
    sense: Sense
    feasible: bool
    solution: Any
    cost: Mapping[str, int]
    broken: Sequence[str] = ()

    @property
    def solutions(self) -> list[Any]:
        """Every replica's."""
        return [self.solution]

    def to_json_with_solutions(self) -> str:
        solutions = [_with_text_keys(x) for x in self.solutions]
        return records.to_json(self._record() | {"solutions": solutions})

    def _record(self) -> dict[str, Any]:
        return super()._record() | {"solution": _with_text_keys(self.solution)}

    def _summary(self) -> list[str]:
        if self.value is None:
            return [f"no feasible answer, after {self.seconds:.3g} s"]
        if self.broken:
            more = len(self.broken) - _MOST_NAMES
            names = ", ".join(f"{name:.60}" for name in self.broken[:_MOST_NAMES])
            return [
                f"no feasible answer was found in {self.seconds:.3g} s, though one may exist",
                f"the nearest state, of value {self.value:.10g}, breaks {names}"
                + f" and {more:,} more" * (more > 0),
            ]
        sense = "maximising" if self.sense == "max" else "minimising"
        value = self.value if isinstance(self.value, int) else f"{self.value:.10g}"
        return [f"value {value} ({sense}), in {self.seconds:.3g} s"]


def _with_text_keys(solution: Any) -> Any:
    """JSON has no others."""
    is_named = isinstance(solution, Mapping)
    return {str(name): value for name, value in solution.items()} if is_named else solution


def answer_fields(problem: Any, answer: Answer) -> dict[str, Any]:
    """The fields of an `AnswerResult` that follow from the problem and its answer."""
    return {"sense": problem.sense, "read": reading_of(problem), **solution_fields(answer)}


def solution_fields(answer: Answer) -> dict[str, Any]:
    value = answer.value if answer.feasible else answer.score
    found = {"value": value, "solution": answer.solution, "broken": answer.broken}
    return {**found, "feasible": answer.feasible}


def cost(*, updates: int, scores: int = 0, visits: int = 0, words: int = 0) -> dict[str, int]:
    return {"updates": updates, "scores": scores, "visits": visits, "words": words}


def reading_of(problem: Any) -> ReadSummary | None:
    """How a problem, or an instance that is not yet formulated, was read from its file."""
    return getattr(getattr(problem, "instance", problem), "read", None)


def describe_reading(read: ReadSummary) -> str:
    layout = f" ({read['layout']})" if read["layout"] else ""
    parts = [
        ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in read["counts"].items()),
        ", ".join(f"{role} {name!r:.40}" for role, name in read["columns"].items()),
        read["ignored"] and f"ignored {', '.join(map(repr, read['ignored'])):.200}",
        read["offset"] and f"offset {read['offset']:.10g}",
        read["lines_skipped"] and f"titles or comments skipped: {read['lines_skipped']:,}",
    ]
    return f"read as {read['format']}{layout}: " + "; ".join(str(part) for part in parts if part)
