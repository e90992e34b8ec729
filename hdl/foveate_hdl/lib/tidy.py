"""A rewrite of Yosys's Verilog that gathers each module's registers in one `always` block.

Yosys gives each register a block of its own, fed by a chain of multiplexers. As nested `if`s they
are easier to read, and an event-driven simulator skips those that are not enabled.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

_MODULE = re.compile(r"^module .*?^endmodule\n", re.M | re.S)
_REGISTER = re.compile(r"^  always @\(posedge clk\)\n    (\S+ ?) <= (.*);\n", re.M)
# Yosys numbers its own wires, and Amaranth's have a `$` or a field's `.`, which needs an escape.
_TEMPORARY = re.compile(r"\\\S+ |\b_\d+_\b")
_DEFINITION = re.compile(rf"^  assign ({_TEMPORARY.pattern}) = (.*);\n", re.M)
_DECLARATION = re.compile(rf"^  wire (?:\[\d+:0\] )?({_TEMPORARY.pattern});\n", re.M)
_OPERAND = r"(?:\\\S+ |[\w']+)(?:\[[\d:]+\])?|\{[^{}]*\}"
_CHOICE = re.compile(rf"({_OPERAND}) \? ({_OPERAND}) : ({_OPERAND})")

Assignments = list[tuple[str, str]]


def tidied(verilog: str) -> str:
    return _MODULE.sub(lambda module: _tidy(module[0]), verilog)


def _tidy(module: str) -> str:
    definitions = dict(_DEFINITION.findall(module))
    lines = [*_statements(_REGISTER.findall(module), definitions, indent="    ")]
    block = "\n".join(["  always @(posedge clk) begin", *lines, "  end\n"]) if lines else ""
    module = _REGISTER.sub("", module).removesuffix("endmodule\n") + block + "endmodule\n"
    while (shorter := _without_unread_wires(module)) != module:
        module = shorter
    return module


def _without_unread_wires(module: str) -> str:
    """Such a wire's name comes twice: where it is declared, and where it is defined."""
    mentions = Counter(_TEMPORARY.findall(module))
    unread = {name for name, _ in _DEFINITION.findall(module) if mentions[name] == 2}
    for pattern in (_DEFINITION, _DECLARATION):
        module = pattern.sub(lambda line: "" if line[1] in unread else line[0], module)
    return module


def _statements(
    assignments: Assignments, definitions: dict[str, str], indent: str
) -> Iterator[str]:
    branches: dict[str, tuple[Assignments, Assignments]] = defaultdict(lambda: ([], []))
    for register, value in assignments:
        value = _without_aliases(value, definitions)
        if choice := _CHOICE.fullmatch(definitions.get(value, "")):
            condition, if_true, if_false = choice.groups()
            then, otherwise = branches[_without_aliases(condition, definitions)]
            then.append((register, if_true))
            otherwise.append((register, if_false))
        elif value != register:
            yield f"{indent}{register} <= {value};"
    for condition, both in branches.items():
        then_lines, other_lines = ([*_statements(x, definitions, indent + "  ")] for x in both)
        yield f"{indent}if ({condition}) begin"
        yield from then_lines
        if other_lines:
            yield f"{indent}end else begin"
            yield from other_lines
        yield f"{indent}end"


def _without_aliases(value: str, definitions: dict[str, str]) -> str:
    while re.fullmatch(_OPERAND, definitions.get(value, "")):
        value = definitions[value]
    return value
