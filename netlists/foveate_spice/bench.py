"""Trying cells by themselves in ngspice, before a whole circuit depends on them."""

from collections.abc import Sequence

from foveate_model.devices import Devices
from foveate_model.errors import InputError, ToolError
from foveate_model.folders import temporary_folder
from foveate_model.subcircuits import Subcircuit
from foveate_model.types import no_progress
from foveate_spice.cells import Library, number
from foveate_spice.ngspice import simulate
from foveate_spice.raw import Waveforms

_SLACK = 0.1

# For each part: what it is tried as, the nodes to read, and their shares of the input's voltage.
_TRIALS = {
    "opamp": (
        "an inverting amplifier",
        ["Rin input sum {ohms}", "Rback out sum {ohms}", "Xtried 0 sum out opamp"],
        {"out": -1.0, "sum": 0.0},
    ),
    "switch": (
        "a closed switch and as an open one",
        [
            "Vhigh high 0 1",
            *("Xclosed input closed high 0 switch", "Rclosed closed 0 {100*ohms}"),
            *("Xopen input open 0 0 switch", "Ropen open 0 {100*ohms}"),
        ],
        {"closed": 1.0, "open": 0.0},
    ),
}


def run_bench(lines: Sequence[str], nodes: Sequence[str], end: float, timeout: float) -> Waveforms:
    """Run a small deck, whose `.tran` line lasts until `end`, and keep none of its files."""
    with temporary_folder() as scratch:
        deck, raw, log = (scratch / f"bench.{kind}" for kind in ("cir", "raw", "log"))
        deck.write_text("\n".join(["Foveate bench", *lines, ".end\n"]), encoding="utf-8")
        return simulate(deck, raw, log, nodes=nodes, end=end, timeout=timeout, progress=no_progress)


def require_working_parts(devices: Devices, timeout: float) -> None:
    """Pins in the wrong order would otherwise show only as a circuit that disagrees."""
    for own in (devices.opamp, devices.switch):
        if own is not None:
            _try(own, devices, timeout)


def _try(own: Subcircuit, devices: Devices, timeout: float) -> None:
    use, circuit, shares = _TRIALS[own.part]
    volts, end = devices.rail / 5, devices.tau
    lines = [
        Library("opamp", devices).definitions([own.part]),
        f".param ohms={number(devices.resistance)}",
        f"Vinput input 0 {number(volts)}",
        *circuit,
        f".tran {number(end / 100)} {number(end)} uic",
    ]
    try:
        found = run_bench(lines, list(shares), end, timeout).volts(shares)[-1]
    except ToolError as error:
        raise ToolError(f"{own.name}, tried as {use}: {error}") from error
    for reading, share in zip(found, shares.values(), strict=True):
        if abs(reading - share * volts) > _SLACK * volts:
            raise InputError(
                f"{own.name}, tried as {use}, gave {reading:.3g} V and not {share * volts:g} V; "
                f"check the order of its pins ({', '.join(own.pins)}), and that it works on "
                f"±{devices.rail:g} V"
            )
