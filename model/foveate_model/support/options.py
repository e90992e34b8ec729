"""Parts that users name with their options, as in `blocks:levels=2`."""

from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from foveate_model.support.errors import InputError
from foveate_model.support.settings import require_known


def option(default: float | str | None, check: Callable[..., Any], **limits: Any) -> Any:
    """A field that users may set. `check` is one of `support.quantities`."""
    return field(default=default, metadata={"check": check, "limits": limits})


@dataclass(frozen=True)
class NamedPart:
    """A frozen dataclass, some of whose fields are an `option`. `kind` is its word in a message."""

    kind: ClassVar[str]
    name: ClassVar[str]

    def __post_init__(self) -> None:
        for key, item in self.options().items():
            if (value := getattr(self, key)) is not None:
                what = f"{self.name} {self.kind}'{'s' * (self.kind[-1] != 's')} {key}"
                item.metadata["check"](what, value, **item.metadata["limits"])

    def __str__(self) -> str:
        """The shortest text that stands for it."""
        values = ((key, getattr(self, key), item.default) for key, item in self.options().items())
        given = ",".join(f"{key}={value}" for key, value, default in values if value != default)
        return f"{self.name}:{given}" if given else self.name

    @classmethod
    def options(cls) -> dict[str, Field[Any]]:
        return {item.name: item for item in fields(cls) if "check" in item.metadata}


_Part = TypeVar("_Part", bound=NamedPart)


def parse_part(text: str, table: Mapping[str, type[_Part]]) -> _Part:
    """The part that `NAME` or `NAME:option=value,…` stands for."""
    name, _, options = (piece.strip() for piece in str(text).lower().partition(":"))
    require_known(next(iter(table.values())).kind, [name], table)
    part = table[name]
    return part(**dict(_setting(part, piece) for piece in options.split(",") if piece.strip()))


def _setting(part: type[NamedPart], text: str) -> tuple[str, float | str]:
    key, _, value = (piece.strip() for piece in text.partition("="))
    known, subject = part.options(), f"{part.name} {part.kind}"
    if key not in known:
        remedy = f"give {' or '.join(known)}" if known else "it takes none"
        raise InputError(f"{subject} has no option {key!r:.60}; {remedy}")
    try:
        number = float(value)
    except ValueError:
        return key, value  # its check says whether text will do
    return key, int(number) if number.is_integer() and abs(number) < 2**53 else number
