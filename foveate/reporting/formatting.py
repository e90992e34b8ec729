"""Numbers as a report prints them, with their labels and units."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from foveate.reporting.page import KeyValues


def si(value: float, unit: str, digits: int = 4) -> str:
    return EngFormatter(unit)(float(f"{value:.{digits}g}"))


def plain(value: Any, digits: int = 4) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.{digits}g}"
    return str(value)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def percent(share: float) -> str:
    """Never 0 % or 100 % by rounding."""
    digits = 3 if 0 < share < 0.0005 or 0.9995 <= share < 1 else 1
    return f"{100 * share:.{digits}f}\N{NO-BREAK SPACE}%"


def _in(unit: str) -> Callable[[float], str]:
    return lambda value: si(value, unit)


_two_digits = "{:.2g}".format
_KEYS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "max_error": ("largest error", _two_digits),
    "drift": ("drift, not judged", _two_digits),
    "model_value": ("free-running model's value", lambda value: plain(value, 10)),
    "ideal_error": ("ideal model's error", _two_digits),
    "droop": ("largest droop", _in("V")),
    "tau": ("τ", _in("s")),
    "zeroed_weights": ("zeroed weights", percent),
    "temperature": ("temperature", "{:g} °C".format),
    "settling_time": ("settling time", _in("s")),
    "energy": ("supply energy", _in("J")),
    "anneal_time": ("time of an anneal", _in("s")),
    "programming_time": ("time to program", _in("s")),
    "programming_energy": ("energy to program", _in("J")),
    "reference_current": ("reference current", _in("A")),
    "max_power": ("most power, estimated", _in("W")),
    "dwell": ("dwell", "{:g} τ".format),
    "target": ("target", lambda value: plain(value, 10)),
    "success": ("replicas that reach it", percent),
    "success_low": ("at 95 % confidence, from", percent),
    "success_high": ("up to", percent),
    "tts_seconds": ("wall time for a 99 % chance", _in("s")),
    "tts_steps": ("steps for that", plain),
    "tts_taus": ("τ for that", plain),
    "visits": ("visits allowed", plain),
    "clocks": ("fabric clocks", plain),
    "stored": ("most neurons stored", plain),
    "seed": ("seed", str),
    "seconds": ("wall time", "{:.3g} s".format),
    "top": ("top level", str),
}


def key_values(record: Mapping[str, Any], keys: Iterable[str]) -> KeyValues | None:
    """A list of those `keys` that have a value in the `record`."""
    rows = {}
    for key in keys:
        if (value := record.get(key)) is not None:
            label, form = _KEYS.get(key, (key.replace("_", " "), plain))
            rows[label] = form(value)
    return KeyValues(rows) if rows else None


def number_range(values: Any) -> str:
    """One number, or the least and the greatest of several."""
    return " to ".join(dict.fromkeys(f"{x:g}" for x in (np.min(values), np.max(values))))
