"""The modules of one file of Verilog, of which no two are alike."""

import re
from collections.abc import Sequence

from amaranth import ClockSignal, Instance, Module, ResetSignal

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.verilog.graph import ModuleScope
from foveate_hdl.lib.verilog.lowering import lowered, ports_of
from foveate_hdl.lib.verilog.names import Namespace
from foveate_hdl.lib.verilog.ports import assign_ports, words_read
from foveate_hdl.lib.verilog.writer import ModuleWriter


def to_verilog(component: Component, *, name: str) -> str:
    """Verilog-2005, clocked by `clk`, with a synchronous reset `rst`.

    The top module comes first. It is called `name`, which begins the name of every other.
    """
    library = ModuleLibrary(name)
    return library.file(lowered(component, library))


def add_copies(m: Module, platform: object, name: str, copies: Sequence[Component]) -> None:
    """Add components that were all made alike, as the submodules `name`_0, `name`_1 and so on.

    For Verilog only the first is elaborated, and each becomes an instance of it. Amaranth's
    `EnableInserter` and `ResetInserter` do not reach into an instance, so put none round them.
    """
    if not isinstance(platform, ModuleLibrary):
        for number, copy in enumerate(copies):
            m.submodules[f"{name}_{number}"] = copy
        return
    module, inputs = platform.add_cell(name, copies[0])
    for number, copy in enumerate(copies):
        vars(copy)["_MustUse__used"] = True  # or Amaranth warns that it was never elaborated
        ports = [("i", "clk", ClockSignal()), ("i", "rst", ResetSignal())]
        for port, signal, is_input in ports_of(copy):
            signal.name = f"{name}_{number}_{port}"
            ports.append(("i" if is_input else "o", port, signal))
        used = [port for port in ports if port[0] == "o" or port[1] in inputs]
        m.submodules[f"{name}_{number}"] = Instance(module, *used)


class ModuleLibrary:
    """The platform for which a design is elaborated. `writers` has one for each place in it."""

    def __init__(self, top: str) -> None:
        self._top, self._names = top, Namespace()
        self._modules: dict[str, str] = {}
        self.writers: dict[ModuleScope, ModuleWriter] = {}

    def add_cell(self, name: str, cell: Component) -> tuple[str, set[str]]:
        """Gives its module's name, and the inputs that it reads."""
        top = lowered(cell, self)
        read = {bit for scope in top.walk() for bits in words_read(scope) for bit in bits}
        top.name, top.inputs = name, [x for x in top.inputs if not read.isdisjoint(x.bits)]
        assign_ports(top)
        return self._add(top), {x.name for x in top.inputs}

    def file(self, top: ModuleScope) -> str:
        assign_ports(top)
        modules = [(self._text(top, is_top=True), self._top), *reversed(self._modules.items())]
        return "\n".join(f"module {name}{text}" for text, name in modules)

    def _add(self, scope: ModuleScope) -> str:
        if (text := self._text(scope)) not in self._modules:
            # The last two steps of its path, without the number of this one instance.
            path = [x.name for x in (scope.parent, scope) if x and (x.parent or x.name != "top")]
            name = self._names.claim("_".join(re.sub(r"(_\d+)?(\$\d+)?$", "", x) for x in path))
            self._modules[text] = f"{self._top}_{name.rstrip('_')}"
        return self._modules[text]

    def _text(self, scope: ModuleScope, is_top: bool = False) -> str:
        modules = {x: self._add(x) for x in scope.children if x.inputs or x.outputs}
        self.writers[scope] = writer = ModuleWriter(scope, modules, is_top=is_top)
        return writer.text()
