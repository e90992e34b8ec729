"""Wrapping groups of a circuit's elements as instances, of one cell for all that are alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from foveate_spice.ir.circuit import GROUND, Circuit, Comment, Element, Value


@dataclass
class Group:
    """The elements of one instance with that `name`, of which some drive the nets in `outputs`."""

    name: str
    kind: str
    purpose: str
    circuit: Circuit = field(default_factory=lambda: Circuit(""))
    outputs: set[str] = field(default_factory=set)

    @property
    def nets(self) -> list[str]:
        found = dict.fromkeys(net for element in self.circuit.elements for net in element.nets)
        return [net for net in found if net != GROUND]


def add_groups(top: Circuit, groups: Sequence[Group], kept: Collection[str]) -> None:
    """A net is a port if something outside its group is on it, or if it is `kept`.

    A value becomes a parameter only if it differs between the instances of a cell.
    """
    outer = {net for element in top.elements for net in element.nets} | set(kept)
    uses = Counter(net for group in groups for net in group.nets)
    outer |= {net for net, count in uses.items() if count > 1}
    alike: dict[Hashable, list[Group]] = defaultdict(list)
    for group in groups:
        alike[_structure(group, outer)].append(group)
    variants: Counter[str] = Counter()
    for members in sorted(alike.values(), key=len, reverse=True):
        variants[kind := members[0].kind] += 1
        _add_instances(top, members, f"{kind}_cell{variants[kind]}", outer)


def _structure(group: Group, outer: set[str]) -> Hashable:
    places = {net: k for k, net in enumerate(group.nets)}
    elements = (
        (x.kind, *x.parameters, *(places.get(net) for net in x.nets))
        for x in group.circuit.elements
    )
    return group.kind, *elements, *(net in outer for net in places)


def _add_instances(top: Circuit, members: Sequence[Group], name: str, outer: set[str]) -> None:
    first, nets = members[0], [group.nets for group in members]
    inner = dict(zip(nets[0], _inner_names(first, nets, outer), strict=True))
    ports = [k for k, net in enumerate(nets[0]) if net in outer]
    ports.sort(key=lambda k: nets[0][k] in first.outputs)
    cell = Circuit(name, [inner[nets[0][k]] for k in ports], body=[Comment(first.purpose)])
    varying: dict[str, list[Value]] = {}

    def shared(label: str, values: list[Value]) -> Value:
        if all(value == values[0] for value in values):
            return values[0]
        varying[label] = values
        return f"{{{label}}}"

    rows = zip(*(group.circuit.elements for group in members), strict=True)
    labels = _numbered(x.kind.lower() for x in first.circuit.elements)
    for label, (element, *others) in zip(labels, rows, strict=True):
        each: list[Element] = [element, *others]
        parameters = {
            key: shared(f"{label}_{key}", [x.parameters[key] for x in each])
            for key in element.parameters
        }
        value = element.value
        if not isinstance(value, Circuit):
            value = shared(f"{label}_value", [x.value for x in each])  # type: ignore[misc]
        own = tuple(inner.get(net, net) for net in element.nets)
        cell.body.append(replace(element, name=label, nets=own, value=value, parameters=parameters))
    cell.parameters = {label: values[0] for label, values in varying.items()}  # type: ignore[misc]
    for k, group in enumerate(members):
        given = {label: values[k] for label, values in varying.items()}
        top.instance(group.name, cell, *(nets[k][port] for port in ports), **given)


def _inner_names(first: Group, nets: Sequence[Sequence[str]], outer: set[str]) -> list[str]:
    """An input that is on the same net in every instance, such as a clock, keeps that name."""
    names, counts = [], Counter[str]()
    for net, *others in zip(*nets, strict=True):
        if net not in outer:
            kind = re.sub(r"^.*_(?=[a-z])|[\d_]+", "", net)  # its last word, such as "product"
        else:
            kind = "output" if net in first.outputs else "input"
        is_common = kind == "input" and set(others) <= {net}
        counts[kind] += not is_common
        names.append(net if is_common else f"{kind}{counts[kind]}")
    return names


def _numbered(kinds: Iterable[str]) -> list[str]:
    counts: Counter[str] = Counter()
    names = []
    for kind in kinds:
        counts[kind] += 1
        names.append(f"{kind}{counts[kind]}")
    return names
