"""Flipping the sign of a cell's output where that saves an inverter, which is an op-amp."""

from collections import defaultdict
from dataclasses import replace

from foveate_spice.ir.diagram import ONE, Amplifier, Diagram, Inputs, Multiplier, Shaper, Wire


def save_inverters(diagram: Diagram) -> None:
    cells = diagram.cells()
    sums = [drive.inputs for neuron in diagram.neurons for drive in neuron.drives]
    sums += [wire.cell.inputs for wire in cells if isinstance(wire.cell, Amplifier)]
    uses: dict[Wire, list[Inputs]] = defaultdict(list)
    for inputs in sums:
        for wire in inputs:
            uses[wire].append(inputs)
    sensing = [x.cell for x in cells if x.cell is not None and not isinstance(x.cell, Amplifier)]
    sensed = {wire for cell in sensing for wire in cell.inputs}
    has_both_signs = {ONE} | {x.output for x in diagram.neurons if x.variable.is_sigmoid}

    # Last cells first, so that those upstream can follow suit.
    for wire in reversed(cells):
        if wire in sensed or any(inputs[wire] > 0 for inputs in uses[wire]):
            continue
        match wire.cell:
            case Amplifier(inputs):
                turned = [x for x, w in inputs.items() if w > 0 and x not in has_both_signs]
                if sum(x.cell is None for x in turned) > 1:
                    continue
                inputs.update({x: -weight for x, weight in inputs.items()})
            case Multiplier():
                wire.cell = replace(wire.cell, factor=-wire.cell.factor)
            case Shaper():
                wire.cell = replace(wire.cell, after=-wire.cell.after)
            case _:
                continue
        wire.scale = -wire.scale
        for inputs in uses[wire]:
            inputs[wire] = -inputs[wire]
