"""Conditional assignments, gathered under the tests that they share."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from foveate_hdl.lib.verilog.graph import Bit, Conditions


class Block:
    """A sequence of statements and `IfElse`s. Those for one target stay in their order."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._branches: dict[Bit, int] = {}
        self._latest: dict[Hashable, int] = {}

    def add(self, target: Hashable, conditions: Conditions, statement: object) -> None:
        block = self
        for test, outcome in conditions:
            if block._branches.get(test, -1) < block._latest.get(target, 0):
                block._branches[test] = len(block.items)
                block.items.append(IfElse(test))
            block._latest[target] = place = block._branches[test]
            block = block.items[place].then if outcome else block.items[place].otherwise
        block._latest[target] = len(block.items)
        block.items.append(statement)


@dataclass(frozen=True)
class IfElse:
    test: Bit
    then: Block = field(default_factory=Block)
    otherwise: Block = field(default_factory=Block)
