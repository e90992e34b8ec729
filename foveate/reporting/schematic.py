"""One neuron's schematic, as SVG."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import schemdraw
from schemdraw import elements

from foveate.reporting.neurons import Branch, Junction, WiredNeuron

_MOST_JUNCTIONS, _MOST_WEIGHTS, _MOST_BRANCHES = 3, 4, 8
_LONGEST_LABEL = 40
_STAGES = {"spin": "tanh", "binary": "(1 + tanh)/2", "exponential": "exp"}
_REFERENCES = {"one": "+1 V", "one_negated": "−1 V"}
_FAINT = "#566070"

# From left to right: a branch's part, the junction, the integrator's input, u, and v.
_PART, _JUNCTION, _INLET, _STATE, _OUTPUT = 2.4, 5.8, 10.0, 14.2, 19.2
_ROW = 1.2
# schemdraw only estimates the widths of labels, so the picture needs room to spare, in points.
_SPARE = 24
_NUDGE = 0.1  # by which it also displaces them

Point = tuple[float, float]


def draw_neuron(neuron: WiredNeuron) -> str:
    sheet, y, feeds = _Sheet(), 0.0, []
    for junction in neuron.junctions[:_MOST_JUNCTIONS]:
        feeds.append(y)
        y = _draw_junction(sheet, junction, y)
    for load in neuron.loads[:_MOST_BRANCHES]:
        feeds.append(y)
        _draw_branch(sheet, load, y, _INLET)
        y -= _ROW
    if more := len(neuron.junctions[_MOST_JUNCTIONS:]):
        feeds.append(y)
        sheet.text((_INLET - 0.2, y), f"and {more:,} more phases, each with its clamp", "right")
    sheet.bus(_INLET, feeds)
    _draw_output(sheet, neuron, _draw_integrator(sheet, neuron))
    return sheet.svg()


class _Sheet:
    def __init__(self) -> None:
        self._drawing = schemdraw.Drawing(canvas="svg", show=False, lw=1.3, font="sans-serif")

    def add(self, element: Any) -> Any:
        return self._drawing.add(element)

    def wire(self, start: Point, end: Point, part: Any = elements.Line) -> None:
        self.add(part().endpoints(start, end))

    def dot(self, at: Point, *, is_port: bool = False) -> None:
        self.add(elements.Dot(radius=0.07, open=is_port).at(at))

    def ground(self, at: Point) -> None:
        self.add(elements.Ground(lead=False).at(at).theta(0))

    def bus(self, x: float, taps: Sequence[float]) -> None:
        if len(taps) > 1:
            self.wire((x, taps[0]), (x, taps[-1]))
            for y in taps[:-1]:
                self.dot((x, y))

    def box(self, left: float, right: float, y: float, half: float) -> None:
        corners = (left, y - half), (right, y + half)
        self.add(elements.Rect(*corners).at((0, 0)).theta(0))

    def text(
        self,
        at: Point,
        text: str,
        align: Literal["left", "center", "right"] = "center",
        *,
        is_faint: bool = False,
    ) -> None:
        text = _REFERENCES.get(text, text)
        # A deck's words are the user's, and schemdraw would read markup and mathematics in them.
        plain = re.sub(r"[^\w .,:=+−·∂/|(){}*-]", "?", text)
        if len(plain) > _LONGEST_LABEL:
            plain = f"{plain[: _LONGEST_LABEL - 1]}…"
        style: dict[str, Any] = {"fontsize": 9.5, "color": _FAINT} if is_faint else {"fontsize": 11}
        label = elements.Label().at((at[0] - _NUDGE, at[1] - _NUDGE / 2)).theta(0)
        self.add(label.label(plain, loc="center", ofst=0, halign=align, valign="center", **style))

    def svg(self) -> str:
        """With no height, which follows from the width, and none of the namespaces."""
        head, body = self._drawing.get_imagedata("svg").decode().split(">", 1)
        x, y, width, height = map(float, re.findall(r'viewBox="([^"]*)"', head)[0].split())
        view = f"{x - _SPARE:g} {y:g} {width + 2 * _SPARE:g} {height:g}"
        size = f'viewBox="{view}" width="{width + 2 * _SPARE:.0f}pt"'
        return f'<svg role="img" aria-label="The schematic" {size}>{body}'


def _draw_junction(sheet: _Sheet, junction: Junction, top: float) -> float:
    """Its branches and its clamp. Return the height at which the next thing may start."""
    weights = [x for x in junction.branches if x.role in ("weight", "link")]
    own = [x for x in junction.branches if x.role not in ("weight", "link")]
    shown = [*weights[:_MOST_WEIGHTS], *own][:_MOST_BRANCHES]
    taps = [top - _ROW * row for row in range(len(shown))]
    for branch, y in zip(shown, taps, strict=True):
        _draw_branch(sheet, branch, y, _JUNCTION)
    if more := len(junction.branches) - len(shown):
        taps.append(top - _ROW * (len(shown) - 0.3))
        sheet.text((_JUNCTION - 0.3, taps[-1]), f"and {more:,} more weights", "right")
    sheet.bus(_JUNCTION, taps)

    shunt = _JUNCTION + 1
    sheet.wire((_JUNCTION, top), (shunt, top))
    sheet.dot((shunt, top))
    sheet.wire((shunt, top), (_INLET, top), elements.Switch)
    sheet.wire((shunt, top), (shunt, top - 1.9), elements.Switch)
    sheet.ground((shunt, top - 1.9))
    # An array's clock is the AND of several pins, and is named after them all.
    for row, pin in enumerate(reversed(junction.clock.split("_and_"))):
        sheet.text(((shunt + _INLET) / 2 - 0.3, top + 0.65 + 0.33 * row), pin, is_faint=True)
    sheet.text((shunt + 0.6, top - 0.95), "its inverse", "left", is_faint=True)
    return min(min(taps, default=top) - 1.4 * _ROW, top - 3.6)


def _draw_branch(sheet: _Sheet, branch: Branch, y: float, end: float) -> None:
    start = 0.0 if branch.control else _PART - 0.2
    sheet.wire((start, y), (_PART, y), elements.Switch if branch.control else elements.Line)
    sheet.dot((start, y), is_port=True)
    sheet.text((start - 0.3, y), branch.source, "right")
    if branch.control:
        sheet.text((_PART / 2, y - 0.42), branch.control, is_faint=True)
    middle = (_PART + _JUNCTION) / 2
    if branch.role == "link":
        sheet.wire((_PART, y), (middle - 0.6, y))
        sheet.box(middle - 0.6, middle + 0.6, y, 0.22)
        sheet.text((middle, y), "DAC", is_faint=True)
        sheet.wire((middle + 0.6, y), (_JUNCTION, y))
    else:
        sheet.wire((_PART, y), (_JUNCTION, y), elements.Resistor)
    role = "" if branch.role == "weight" else f"{branch.role} "
    sheet.text((middle, y + 0.5), role + branch.value)
    if end > _JUNCTION:
        sheet.wire((_JUNCTION, y), (end, y))


def _draw_integrator(sheet: _Sheet, neuron: WiredNeuron) -> float:
    """Return the height of its output."""
    opamp = sheet.add(elements.Opamp().theta(0).anchor("in1").at((_INLET + 1.6, 0)))
    (_, plus), (out, y) = opamp.absanchors["in2"], opamp.absanchors["out"]
    sheet.wire((_INLET, 0), (_INLET + 1.6, 0))
    sheet.dot((_INLET, 0))
    sheet.wire((_INLET + 0.85, plus), (_INLET + 1.6, plus))
    foot = (_INLET + 0.85, plus - (2.0 if neuron.offset else 0.6))
    sheet.wire((foot[0], plus), foot, elements.Source if neuron.offset else elements.Line)
    sheet.ground(foot)
    if neuron.offset:
        sheet.text((foot[0] + 0.65, plus - 1.25), f"offset {neuron.offset}", "left")
    sheet.wire((_INLET, 0), (_INLET, 1.3))
    sheet.wire((_INLET, 1.3), (_STATE, 1.3), elements.Capacitor)
    sheet.text(((_INLET + _STATE) / 2, 1.9), neuron.capacitor)
    sheet.wire((_STATE, 1.3), (_STATE, y))
    sheet.wire((out, y), (_STATE, y))
    sheet.dot((_STATE, y))
    return float(y)


def _draw_output(sheet: _Sheet, neuron: WiredNeuron, y: float) -> None:
    left, right = _STATE + 1.8, _OUTPUT - 0.7
    sheet.wire((_STATE, y), (left, y))
    if neuron.kind == "linear":
        sheet.dot((left, y), is_port=True)
        sheet.text((left + 0.2, y), neuron.state, "left")
    else:
        sheet.text((_STATE + 0.12, y + 0.95), neuron.state, "left")
        sheet.box(left, right, y, 0.6)
        sheet.text(((left + right) / 2, y), _STAGES[neuron.kind])
        sheet.wire(((left + right) / 2, y - 0.6), ((left + right) / 2, y - 1.1))
        sheet.text(((left + right) / 2, y - 1.35), neuron.gain, is_faint=True)
        sheet.wire((right, y), (_OUTPUT + 0.4, y))
        sheet.dot((_OUTPUT + 0.4, y), is_port=True)
        sheet.text((_OUTPUT + 0.6, y), neuron.output, "left")
    _draw_reads(sheet, neuron, y)


def _draw_reads(sheet: _Sheet, neuron: WiredNeuron, y: float) -> None:
    """The first hangs lower, so that its labels pass beneath the second."""
    for place, (node, line, control) in enumerate(neuron.reads[:2]):
        x = _STATE + 0.6 + 0.7 * place if node == neuron.state else _OUTPUT - 0.2
        foot = y - 6.0 + 2.2 * place
        sheet.dot((x, y))
        sheet.wire((x, y), (x, foot + 1.8))
        sheet.wire((x, foot + 1.8), (x, foot), elements.Switch)
        sheet.dot((x, foot), is_port=True)
        sheet.text((x + 0.6, foot + 0.9), control, "left", is_faint=True)
        sheet.text((x + 0.2, foot), line, "left")
