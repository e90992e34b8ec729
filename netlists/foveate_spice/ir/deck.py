"""A deck: a circuit with a transient analysis, which ngspice can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foveate_spice.ir.circuit import Circuit, Value


@dataclass(eq=False)
class Deck(Circuit):
    """A top circuit whose `name` is its title. Its run lasts `end` seconds, with nets `saved`."""

    end: float = 0.0
    saved: list[str] = field(default_factory=list)

    def options(self, **options: Value) -> None:
        self.card(".options", **options)

    def separate_corners(self, seconds: float) -> None:
        """If a step ends this near to a source's corner, ngspice 39 misses all its later ones."""
        self.options(minbreak=f"{seconds:.3g}")

    def transient(
        self, step: float, end: float, longest_step: float | None = None, *, uic: bool = False
    ) -> None:
        """With `uic` it starts from the initial conditions, and else from the operating point."""
        self.end = end
        self.card(".tran", step, f"{end:.15g}", 0, longest_step or step, *["uic"] * uic)

    def save(self, nets: Sequence[str]) -> None:
        self.saved += nets
        self.card(".save", *(f"v({net})" for net in nets))

    def measure(self, name: str, net: str, seconds: float) -> None:
        """Have ngspice print a voltage at one moment."""
        self.card(".meas", "tran", name, "find", f"v({net})", at=seconds)

    def start_at(self, volts: Mapping[str, Value]) -> None:
        self.card(".ic", **{f"v({net})": x for net, x in volts.items()})

    def resume(self, volts: Mapping[str, float]) -> None:
        """Start where an earlier deck ended."""
        if volts:
            self.comment("The nodes as the last run left them. With uic, these charge capacitors.")
        for net, value in volts.items():
            self.start_at({net: f"{value:.17g}"})
