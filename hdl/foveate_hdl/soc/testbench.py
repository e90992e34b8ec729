"""A testbench in plain Verilog, which loads a run and compares its end with what is expected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2
from amaranth import Shape
from amaranth.lib.wiring import In

from foveate_hdl.fabric.registers import BUSY, DONE, START
from foveate_hdl.host.register_map import WORD_BYTES, AddressMap
from foveate_hdl.lib.component import Component
from foveate_hdl.soc.buses import SocBus
from foveate_model.support.types import Ints

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["word"] = "32'h{:x}".format


class ExpectedWord(NamedTuple):
    address: int
    word: int
    name: str


@dataclass(frozen=True, eq=False, kw_only=True)
class BenchRun:
    """The `writes` that load a run of about so many `clocks`, and the words `expected` after it.

    An analog array's ADCs are to give the same `samples` of u and v every time.
    """

    description: str
    writes: Ints
    clocks: int
    expected: Sequence[ExpectedWord]
    samples: tuple[int, int] | None = None


def self_checking_bench(
    name: str, top: Component, layout: AddressMap, bus: SocBus, run: BenchRun
) -> str:
    """For the module `name`."""
    members: Any = top.signature.members
    return _TEMPLATES.get_template("testbench.v.j2").render(
        name=name,
        widths={port: Shape.cast(member.shape).width for port, member in members.items()},
        inputs=[port for port, member in members.items() if member.flow == In],
        at={x.name: x.address * WORD_BYTES for x in layout.registers.values()},
        flags={"start": START, "busy": BUSY, "done": DONE},
        layout=layout,
        master=bus.master,
        run=run,
        writes=run.writes.tolist(),
    )
