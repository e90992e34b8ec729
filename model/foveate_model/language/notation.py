"""Expressions in the paper's notation, as text and as LaTeX."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from foveate_model.language import graph
from foveate_model.language.graph import Node
from foveate_model.language.operations import (
    Apply,
    AtRate,
    Constant,
    Force,
    Linear,
    Named,
    Output,
    Parameter,
    Product,
    Reading,
    Reshape,
    Sum,
    When,
)

# How tightly a printed piece binds.
_SUM, _PRODUCT, _ATOM = range(3)
_Piece = tuple[str, int]

# A graph that shares its nodes can be exponentially longer when written out.
_LONGEST = 2000


@dataclass(frozen=True)
class Style:
    """Format strings for each piece of the notation."""

    symbol: Callable[[str], str]
    held: Callable[[str], str]
    minus: str
    times: str
    gate: str
    rate: str
    square: str
    norm: str
    total: str
    partial_total: str
    transpose: str
    repeat: str
    signs: tuple[str, str]
    """What precedes the first of several phases, and each later one."""
    row: str
    caption: Callable[[str], str]

    def rows(self, terms: Sequence[tuple[str, str]]) -> list[str]:
        """A clocked sum, from each phase's formula and name."""
        signs = [self.signs[0] if terms[1:] else "", *[self.signs[1]] * len(terms[1:])]
        return [
            sign + self.row.format(formula) + (self.caption(name) if name else "")
            for sign, (formula, name) in zip(signs, terms, strict=True)
        ]


def _bar(name: str) -> str:
    return f"{name[0]}\N{COMBINING MACRON}{name[1:]}"


def _latex_text(text: str) -> str:
    """Characters that TeX would act on are set as the math symbols that show them."""
    shown = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "<": "<", ">": ">"}
    pieces = re.split(r"([\\^~<>{}$&#%_])", " ".join(text.split()))
    return "".join(
        f"{{{shown.get(piece, chr(92) + piece)}}}" if k % 2 else rf"\text{{{piece}}}"
        for k, piece in enumerate(pieces)
        if piece
    )


def _latex_symbol(name: str) -> str:
    if name.startswith("∇"):
        return rf"\nabla {_latex_symbol(name[1:])}"
    if len(name) > 1 and name.endswith(";"):
        return f"{{{_latex_symbol(name[:-1])}}}_{{;}}"
    return name if len(name) == 1 and name.isalpha() else f"{{{_latex_text(name)}}}"


TEXT = Style(
    symbol=str,
    held=_bar,
    minus="−",
    times="·",
    gate="{}{{{}}}",
    rate="{}⟨{}⟩",
    square="{}²",
    norm="‖{}‖²",
    total="Σ {}",
    partial_total="Σ[{1}] {0}",
    transpose="{}ᵀ",
    repeat="{})×{}",
    signs=("  ", "⊕ "),
    row="{}",
    caption="    ({})".format,
)
LATEX = Style(
    symbol=_latex_symbol,
    held=lambda name: rf"\overline{{{name}}}",
    minus="-",
    times=r"\,",
    gate=r"{}\{{{}\}}",
    rate=r"{}\langle {}\rangle ",
    square="{{{}}}^2",
    norm=r"\|{}\|^2",
    total=r"\sum {}",
    partial_total=r"\sum_{{[{1}]}} {0}",
    transpose=r"{{{}}}^\top ",
    repeat=r"{})^{{\times {}}}",
    signs=("", r"\oplus\; "),
    row="& {}",
    caption=lambda name: f" && ({_latex_text(name)})",
)


class Printer:
    """Prints expressions that belong together. Unnamed arrays get letters that are not in use."""

    def __init__(self, style: Style, roots: Iterable[Node]) -> None:
        self.style = style
        nodes = graph.walk(roots)
        self._taken = {variable.name for variable in graph.variables(nodes)}
        self._taken |= {*map(_name, nodes), *graph.parameters(nodes)}
        self._letters: dict[bytes, str] = {}

    def expression(self, root: Node) -> str:
        pieces: dict[bytes, _Piece] = {}
        for node in graph.walk([root], into=lambda node: not isinstance(node.operation, Named)):
            operands = [pieces[x.key] for x in node.operands if x.key in pieces]
            text, binding = self._piece(node, operands, pieces)
            pieces[node.key] = (text, binding) if len(text) <= _LONGEST else ("(…)", _ATOM)
        return pieces[root.key][0]

    def _piece(self, node: Node, operands: list[_Piece], pieces: dict[bytes, _Piece]) -> _Piece:
        style = self.style
        match node.operation:
            case Constant(value):
                if value.shape:
                    return self._letter(node.key, "abcdefgh"), _ATOM
                return self._number(float(value)), _ATOM if value >= 0 else _SUM
            case Output(variable):
                return style.symbol(variable.name), _ATOM
            case Reading(variable, held, state):
                name = style.symbol(variable.name)
                name = style.held(name) if held else name
                return f"u({name})" if state else name, _ATOM
            case Parameter(name):
                return style.symbol(name), _ATOM
            case Force():
                return f"{style.symbol('force')}({operands[0][0]}, {operands[1][0]})", _ATOM
            case When():
                # A gate is always held, so the paper writes it with no bar.
                gate = self.expression(graph.unheld(node.operands[1]))
                return style.gate.format(operands[0][0], gate), _ATOM
            case AtRate():
                return style.rate.format(operands[0][0], operands[1][0]), _ATOM
            case Sum(weights):
                return self._sum(node, weights, operands)
            case Product() if _is_square(node):
                return style.square.format(_within(operands[0], _ATOM)), _PRODUCT
            case Product():
                return style.times.join(_within(x, _PRODUCT) for x in operands), _PRODUCT
            case Apply(function):
                return f"{style.symbol(function)}({operands[0][0]})", _ATOM
            case Linear(notation=("sum", "")) if _is_square(node.operands[0]):
                return style.norm.format(pieces[node.operands[0].operands[0].key][0]), _ATOM
            case Linear():
                return self._map(node.operation, operands[0])
            case Reshape():
                return operands[0]
            case Named(name):
                return self._named(name, node), _ATOM
        return style.symbol("gain"), _ATOM

    def _named(self, name: str, node: Node) -> str:
        """A named function shows its arguments, as in E[x̄, y{χ}]."""
        shown = [x for x in node.operands[1:] if not getattr(x.operation, "state", False)]
        symbol = self.style.symbol(name)
        return f"{symbol}[{', '.join(map(self.expression, shown))}]" if shown else symbol

    def _sum(self, node: Node, weights: Sequence[float], operands: list[_Piece]) -> _Piece:
        terms = []
        for weight, term, piece in zip(weights, node.operands, operands, strict=True):
            if isinstance(term.operation, Constant) and not term.operation.value.shape:
                weight *= float(term.operation.value)
                body = self._number(abs(weight))
            elif abs(weight) in (1, 0.5):
                body = _within(piece, _PRODUCT) + ("" if abs(weight) == 1 else "/2")
            else:
                body = self._number(abs(weight)) + self.style.times + _within(piece, _PRODUCT)
            terms.append((self.style.minus if weight < 0 else "+", body))
        if len(terms) == 2 and terms[0][0] != "+" == terms[1][0]:
            terms.reverse()  # 1 − x, not −x + 1
        (sign, body), *rest = terms
        text = sign.strip("+") + body + "".join(f" {sign} {body}" for sign, body in rest)
        return text, _PRODUCT if not rest and sign == "+" else _SUM

    def _map(self, operation: Linear, x: _Piece) -> _Piece:
        style, (kind, detail) = self.style, operation.notation
        match kind:
            case "broadcast":
                return x
            case "sum":
                layout = style.partial_total if detail else style.total
                return layout.format(_within(x, _PRODUCT), detail), _SUM if detail else _PRODUCT
            case "index":
                return f"{_within(x, _ATOM)}[{detail}]", _ATOM
            case "roll":
                return f"{style.symbol('roll')}({x[0]}, {detail.removesuffix(', None')})", _ATOM
            case "transpose":
                return style.transpose.format(_within(x, _ATOM)), _ATOM
        factors = [self._letter(operation.fingerprint, "ABCDFGH"), _within(x, _ATOM)]
        return f"({' '.join(factors if kind == 'left' else factors[::-1])})", _ATOM

    def _number(self, value: float) -> str:
        return f"{value:.4g}".replace("-", self.style.minus)

    def _letter(self, key: bytes, alphabet: str) -> str:
        if key not in self._letters:
            names = (f"{letter}{k or ''}" for k in count() for letter in alphabet)
            self._letters[key] = next(name for name in names if name not in self._taken)
            self._taken.add(self._letters[key])
        return self.style.symbol(self._letters[key])


def _within(piece: _Piece, binding: int) -> str:
    return piece[0] if piece[1] >= binding else f"({piece[0]})"


def _name(node: Node) -> str:
    return node.operation.name if isinstance(node.operation, Named) else ""


def _is_square(node: Node) -> bool:
    return isinstance(node.operation, Product) and node.operands[0].key == node.operands[1].key


def name_of(objective: Node) -> str:
    return _name(objective) or "E"


def index_text(index: Any) -> str:
    def part_text(part: Any) -> str:
        if isinstance(part, slice):
            ends = ("" if end is None else str(end) for end in (part.start, part.stop, part.step))
            return ":".join(ends).removesuffix(":")
        return str(part) if part is None or isinstance(part, int | np.integer) else "…"

    return ", ".join(map(part_text, index if isinstance(index, tuple) else (index,)))
