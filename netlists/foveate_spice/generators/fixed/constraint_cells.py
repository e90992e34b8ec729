"""Which neurons and cells of a block diagram make up each clause's cell, and each constraint's."""

from collections import defaultdict
from collections.abc import Iterable

from foveate_model.problems.constrained.multipliers import constraint_kind
from foveate_model.problems.problem import Problem
from foveate_spice.ir.diagram import Diagram, Wire
from foveate_spice.ir.grouping import Group

_PURPOSE = "One {}: the neurons that weigh it, the cells that test it, and its pull on each bit."
_SEVERAL = 2


def constraint_groups(problem: Problem, diagram: Diagram) -> dict[Wire, Group]:
    """The group that drives each wire, if one does.

    A cell goes with the one constraint whose neurons it follows, or else with the one that it
    feeds. One that follows a single bit, such as its complement, stays outside for all to share.
    """
    if problem.kept_state == "last":
        return {}
    groups: dict[str, Group] = {}
    owners: dict[Wire, Group] = {}
    bits: dict[Wire, set[Wire]] = defaultdict(set)
    for variable, place in problem.network.slices.items():
        kind = constraint_kind(variable)
        for k, neuron in enumerate(diagram.neurons[place]):
            if kind is None:
                bits[neuron.output] = {neuron.output}
            else:
                group = Group(name := f"{kind}_{k}", kind, _PURPOSE.format(kind))
                owners[neuron.state] = groups.setdefault(name, group)

    users: dict[Wire, list[Wire]] = defaultdict(list)
    for neuron in diagram.neurons:
        for wire in (wire for drive in neuron.drives for wire in drive.inputs):
            users[wire].append(neuron.state)
    cells = diagram.cells()
    for wire in cells:
        sources = list(wire.cell.inputs) if wire.cell else []
        for source in sources:
            users[source].append(wire)
        bits[wire] = set(list(set().union(*(bits[x] for x in sources)))[:_SEVERAL])
        if owner := _only(owners[x] for x in sources if x in owners):
            owners[wire] = owner
    for wire in reversed(cells):
        owner = _only(owners.get(user) for user in users[wire])
        if owner and len(bits[wire]) >= _SEVERAL:
            owners.setdefault(wire, owner)
    return owners


def inner_wires(problem: Problem, diagram: Diagram) -> set[Wire]:
    """The wires of the groups' cells, which a deck does not save."""
    return {wire for wire in constraint_groups(problem, diagram) if wire.cell}


def _only(groups: Iterable[Group | None]) -> Group | None:
    distinct = {id(group): group for group in groups}
    return distinct.popitem()[1] if len(distinct) == 1 else None
