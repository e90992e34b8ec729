"""The SPICE text of a circuit. PySpice writes each element and model."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

from foveate_spice.ir.circuit import Card, Circuit, Comment, Element, Statement, Value
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.names import number

# Python warns of its docstrings wherever the installer has not compiled them, as uv does not.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".*invalid escape sequence")
    from PySpice.Spice.Netlist import Netlist

_LONGEST_COMMENT = 200
_MOST_WORDS, _WORDS_PER_LINE = 8, 4
# PySpice's names, where it does not go by the letter.
_CONSTRUCTORS = {"E": "VCVS", "G": "VCCS"}


def deck_text(deck: Deck) -> str:
    return f"{deck.name}\n{netlist_text(deck)}.end\n"


def netlist_text(circuit: Circuit, *, as_subcircuit: bool = False) -> str:
    """Its header, the definitions of its cells, and then its own elements."""
    lines = list(_lines(circuit.header, Netlist()))
    for cell in circuit.cells():
        lines += [*_definition(cell), ""]
    lines += _definition(circuit) if as_subcircuit else _contents(circuit)
    return "\n".join(lines) + "\n"


def _definition(cell: Circuit) -> Iterator[str]:
    defaults = [f"{name}={value}" for name, value in cell.parameters.items()]
    heading, words = f".subckt {cell.name}", [*cell.ports, *defaults]
    yield _folded(heading, words, is_long=len(cell.ports) > _MOST_WORDS)
    yield from _contents(cell)
    yield f".ends {cell.name}"


def _contents(circuit: Circuit) -> Iterator[str]:
    netlist = Netlist()
    yield from _lines(circuit.body, netlist)
    for name, (kind, parameters) in circuit.models.items():
        yield str(netlist.model(name, kind, **{key: _word(x) for key, x in parameters.items()}))


def _lines(statements: Iterable[Statement], netlist: Netlist) -> Iterator[str]:
    previous = None
    for statement in statements:
        match statement:
            case Element():
                yield _element(statement, netlist)
            case Card(words, parameters):
                first, *rest = *map(_word, words), *_assignments(parameters)
                yield _folded(first, rest, is_long=len(rest) > _MOST_WORDS)
            case Comment(text):
                yield "\n" * isinstance(previous, Element | Card) + _comment(text)
        previous = statement


def _element(element: Element, netlist: Netlist) -> str:
    letter, name, nets, value = element.letter, element.name, element.nets, element.value
    if letter == "X" or isinstance(value, Circuit):
        parameters = {key: _word(x) for key, x in element.parameters.items()}
        first, *rest = str(netlist.X(name, element.kind, *nets, **parameters)).split(" ")
        return _folded(first, rest, is_long=len(nets) > _MOST_WORDS)
    add = getattr(netlist, _CONSTRUCTORS.get(letter, letter))
    assignments = " ".join(_assignments(element.parameters))
    if letter in "MS":
        return str(add(name, *nets, model=value, raw_spice=assignments))
    return str(add(name, *nets, *([] if value is None else [_word(value)]), raw_spice=assignments))


def _word(value: Value) -> str:
    if isinstance(value, list):
        first, *rest = _rows([f"{time:.15g} {level:.9g}" for time, level in value])
        return "\n+ ".join([f"pwl({first}", *rest]) + ")"
    return value if isinstance(value, str) else number(value)


def _assignments(parameters: Mapping[str, Value]) -> Iterator[str]:
    for name, value in parameters.items():
        if isinstance(value, list):
            corners = [f", {time:.15g}, {level:.9g}" for time, level in value]
            yield _folded(f"{name}=pwl(time", corners, is_long=True) + ")"
        else:
            yield f"{name}={_word(value)}"


def _folded(first: str, words: Sequence[str], *, is_long: bool) -> str:
    return "\n+ ".join([first, *_rows(words)]) if is_long else " ".join([first, *words])


def _rows(words: Sequence[str]) -> list[str]:
    starts = range(0, len(words), _WORDS_PER_LINE)
    return [" ".join(words[k : k + _WORDS_PER_LINE]) for k in starts]


def _comment(text: str) -> str:
    """One line that ngspice skips. The space matters, since it runs a line that starts `*#`.

    Backslashes go too: two at the end of a line would join the next line to the comment.
    """
    line = "".join(c if c.isprintable() and c != "\\" else " " for c in text)
    return f"* {line[:_LONGEST_COMMENT]}".rstrip()
