"""From a network to a block diagram, with every signal scaled to fit the rails.

Each entry of an expression becomes a `Form`: a weighted sum of wires, which costs nothing until it
reaches a summing node. A trial run of the model tells how large each signal gets.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.functions import FUNCTIONS
from foveate_model.language.operations import (
    Apply,
    Constant,
    Gain,
    Linear,
    Parameter,
    Product,
    Reading,
    Sum,
)
from foveate_model.language.variable import Variable
from foveate_model.machines.sequencing.gates import gates
from foveate_model.machines.sequencing.nodes import GAIN_NODE, parameter_node
from foveate_model.machines.sequencing.weighted_sums import combine
from foveate_model.network.network import Motion, Network, Stage, Stretch
from foveate_model.network.noise import LARGEST_SAMPLE
from foveate_model.support.types import Floats
from foveate_spice.generators.fixed.neurons import make_neurons
from foveate_spice.generators.fixed.polarity import save_inverters
from foveate_spice.ir.diagram import (
    ONE,
    Amplifier,
    Cell,
    Diagram,
    Drive,
    Hold,
    Latch,
    Multiplier,
    Neuron,
    Shaper,
    Wire,
    round_up,
    scale_for,
)

_MOST_MAGNIFIED_LOAD = 20.0

Form = dict[Wire, float]
"""The weight on each wire's value. The weight on `ONE` is the constant term."""


def lower(network: Network, trial: Sequence[Stretch], rail: float) -> Diagram:
    diagram = _lower(network, trial, rail, {})
    # To magnify a small difference of large inputs would use up the op-amp's gain.
    scales = {neuron.variable: neuron.state.scale for neuron in diagram.neurons}
    least_scales = {
        variable: min(1.0, round_up(scale * diagram.load(variable) / _MOST_MAGNIFIED_LOAD))
        for variable, scale in scales.items()
        if scale < 1 and diagram.load(variable) > _MOST_MAGNIFIED_LOAD
    }
    if least_scales:
        diagram = _lower(network, trial, rail, least_scales)
    save_inverters(diagram)
    return diagram


def _lower(
    network: Network, trial: Sequence[Stretch], rail: float, least_scales: Mapping[Variable, float]
) -> Diagram:
    gain = Wire(GAIN_NODE, scale_for(max(s.interval.gain for s in trial), rail), "the gain")
    parameters = {}
    for number, name in enumerate(network.parameters, start=1):
        scale = scale_for(max(abs(s.interval.parameters[name]) for s in trial), rail)
        parameters[name] = Wire(parameter_node(number), scale, f"the parameter {name}")
    neurons, swings = make_neurons(network, trial, rail, least_scales)
    speed = 0.0
    for stage in network.stages:
        stretches = [stretch for stretch in trial if stretch.interval.stage is stage]
        phase = _PhaseCircuit(network, stage, stretches, neurons, gain, parameters, rail)
        for motion in stage.motions:
            speeds = phase.connect(motion) / swings[:, network.slices[motion.variable]]
            speed = max(speed, speeds.max(initial=0))
    return Diagram(neurons, gain, parameters, swings, speed)


class _PhaseCircuit:
    """Builds the cells of one phase, and follows each wire's value through the trial run."""

    def __init__(
        self,
        network: Network,
        stage: Stage,
        trial: Sequence[Stretch],
        neurons: Sequence[Neuron],
        gain: Wire,
        parameters: Mapping[str, Wire],
        rail: float,
    ) -> None:
        self._network, self._stage, self._gain, self._rail = network, stage, gain, rail
        self._neurons = {variable: neurons[place] for variable, place in network.slices.items()}
        self._moving = {motion.variable for motion in stage.motions}
        self._now = np.concatenate([stretch.states for stretch in trial]).T
        lengths = [len(stretch.times) for stretch in trial]
        self._held = np.repeat([stretch.states[0] for stretch in trial], lengths, axis=0).T
        self._gains = np.repeat([stretch.interval.gain for stretch in trial], lengths)
        self._noises = np.repeat([stretch.interval.noise for stretch in trial], lengths)
        self._values: dict[Wire, Floats] = {ONE: np.ones(sum(lengths)), gain: self._gains}
        self._parameters = parameters
        for name, wire in parameters.items():
            self._values[wire] = np.repeat([x.interval.parameters[name] for x in trial], lengths)
        self._forms: dict[bytes, list[Form]] = {}
        self._buffers: dict[frozenset[tuple[Wire, float]], Wire] = {}
        self._holds: dict[str, Wire] = {}
        self._gates = list(gates(stage, restored={}))
        self._counts: Counter[str] = Counter()
        self._purpose = ""

    def connect(self, motion: Motion) -> Floats:
        """Drive one variable's neurons. Return the top speeds of their states and outputs."""
        variable = motion.variable
        self._purpose = f"a term of the force on {variable.name}"
        neurons = self._neurons[variable]
        states = self._read(Reading(variable, held=False, state=True))
        # The integrator inverts, so its input is minus the right-hand side.
        sign = -1.0 if variable.ascends else 1.0
        forces = [
            combine([(sign, gradient), (float(variable.leaks), state), (-1.0, self._noise(neuron))])
            for neuron, gradient, state in zip(
                neurons, self._lower(motion.gradient), states, strict=True
            )
        ]
        if motion.rate is not None:
            forces = self._multiply(self._lower(motion.rate), forces)
        switches = self._switches(motion)

        speeds = np.zeros((2, len(neurons)))
        v = variable.output(self._now[self._network.slices[variable]], self._gains)
        slopes = np.broadcast_to(
            variable.own_gain(self._gains) * variable.potential.slope(v), v.shape
        )
        for k, (neuron, force, switch) in enumerate(zip(neurons, forces, switches, strict=True)):
            if switch and force:
                inputs = {x: weight * x.scale / neuron.state.scale for x, weight in force.items()}
                latch = switch if isinstance(switch, Wire) else None
                neuron.drives.append(Drive(self._stage, inputs, latch))
                du = self._value(force) / neuron.tau
                speeds[:, k] = _peak([du]), _peak([slopes[k] * du])
        return speeds

    def _noise(self, neuron: Neuron) -> Form:
        if neuron.noise is None:
            return {}
        # Only its size matters here, so it stands at its largest.
        self._values[neuron.noise] = LARGEST_SAMPLE * self._noises
        return {neuron.noise: 1.0}

    def _lower(self, root: Expr) -> list[Form]:
        for node in graph.walk([root], into=lambda node: node.key not in self._forms):
            if node.key not in self._forms:
                self._forms[node.key] = self._lower_one(
                    node, [self._forms[x.key] for x in node.operands]
                )
        return self._forms[root.key]

    def _lower_one(self, node: Expr, operands: list[list[Form]]) -> list[Form]:
        match node.operation:
            case Constant(value):
                return [_constant(x) for x in np.broadcast_to(value, node.shape).ravel().tolist()]
            case Gain():
                return [{self._gain: 1.0}]
            case Parameter(name):
                return [{self._parameters[name]: 1.0}]
            case Reading():
                return self._read(node.operation)
            case Sum(weights):
                rows = zip(*operands, strict=True)
                return [combine(zip(weights, terms, strict=True)) for terms in rows]
            case Product():
                return self._multiply(*operands)
            case Apply(function):
                return self._shape(function, operands[0])
            case Linear():
                return self._map(node.operation, operands[0])
        return operands[0]

    def _read(self, reading: Reading) -> list[Form]:
        variable = reading.variable
        u = (self._held if reading.held else self._now)[self._network.slices[variable]]
        values = u if reading.state else variable.output(u, self._gains)
        wires = [x.state if reading.state else x.output for x in self._neurons[variable]]
        # A neuron that is clamped through the phase already holds its own value.
        if reading.held and variable in self._moving:
            number = self._stage.number
            holds = (
                Wire(f"{x.name}_held{number}", x.scale, x.meaning, number, Hold((x,)))
                for x in wires
            )
            wires = [self._holds.setdefault(hold.name, hold) for hold in holds]
        self._values.update(zip(wires, values, strict=True))
        return [{wire: 1.0} for wire in wires]

    def _map(self, operation: Linear, forms: list[Form]) -> list[Form]:
        matrix = operation.flattened()
        matrix.eliminate_zeros()
        # A sum of m wires that is used k times costs k·m resistors, or k + m + 1 and an op-amp.
        uses = np.bincount(matrix.indices, minlength=len(forms))
        shared = [j for j, k in enumerate(uses) if k * len(forms[j]) > k + len(forms[j]) + 1]
        buffered = dict(zip(shared, self._wires([forms[j] for j in shared]), strict=True))
        forms = [dict([buffered[j]]) if j in buffered else form for j, form in enumerate(forms)]
        rows = matrix.tolil()
        return [
            combine((weight, forms[j]) for weight, j in zip(weights, columns, strict=True))
            for weights, columns in zip(rows.data, rows.rows, strict=True)
        ]

    def _multiply(self, left: list[Form], right: list[Form]) -> list[Form]:
        result: list[Form] = []
        varying = []
        for k, pair in enumerate(zip(left, right, strict=True)):
            factor, other = pair if _is_constant(pair[0]) else pair[::-1]
            result.append(combine([(factor.get(ONE, 0.0), other)]))
            if not _is_constant(factor):
                varying.append(k)
        firsts, seconds = (self._wires([forms[k] for k in varying]) for forms in (left, right))
        pairs = list(zip(firsts, seconds, strict=True))
        values = [p * self._values[a] * q * self._values[b] for (a, p), (b, q) in pairs]
        scale = scale_for(_peak(values), self._rail)
        for k, ((a, p), (b, q)), value in zip(varying, pairs, values, strict=True):
            cell = Multiplier((a, b), p * a.scale * q * b.scale / scale)
            result[k] = {self._add("product", scale, cell, value): 1.0}
        return result

    def _shape(self, function: str, forms: list[Form]) -> list[Form]:
        with np.errstate(all="ignore"):
            values = [FUNCTIONS[function].numpy(self._value(form)) for form in forms]
        result = [_constant(float(value[0])) for value in values]
        varying = [k for k, form in enumerate(forms) if not _is_constant(form)]
        scale = scale_for(_peak(values[k] for k in varying), self._rail)
        for k, (x, weight) in zip(varying, self._wires([forms[k] for k in varying]), strict=True):
            cell = Shaper((x,), function, weight * x.scale, 1 / scale)
            result[k] = {self._add(function, scale, cell, values[k]): 1.0}
        return result

    def _switches(self, motion: Motion) -> list[Wire | bool]:
        """For each neuron, a latch; or whether it is free, where the gate is constant."""
        if motion.gate is None:
            return [True] * motion.variable.size
        forms = self._lower(graph.unheld(motion.gate))
        switches: list[Wire | bool] = [bool(self._value(form)[0] > 0.5) for form in forms]
        own = ((gate, forms[gate.entries[0]]) for gate in self._gates if gate.motion is motion)
        latched = [(gate, form) for gate, form in own if not _is_constant(form)]
        signals = [{x: w for x, w in form.items() if x is not ONE} for _, form in latched]
        for (gate, form), (x, weight) in zip(latched, self._wires(signals), strict=True):
            threshold = (0.5 - form.get(ONE, 0.0)) / (weight * x.scale)
            cell = Latch((x,), threshold, np.sign(weight * x.scale))
            latch = Wire(gate.node, 1.0, self._purpose, self._stage.number, cell)
            for entry in gate.entries:
                switches[entry] = latch
        return switches

    def _wires(self, forms: list[Form]) -> list[tuple[Wire, float]]:
        """Each form as a multiple of one wire, which for a sum takes an amplifier."""
        sums = {frozenset(form.items()): form for form in forms if len(form) > 1}
        values = {key: self._value(form) for key, form in sums.items() if key not in self._buffers}
        # Where terms cancel, the sum gets no more gain than its terms have: it would only be slow.
        terms = (abs(w * x.scale) * self._rail / 5 for key in values for x, w in sums[key].items())
        size = scale_for(max([_peak(values.values()), *terms]), self._rail)
        for key, value in values.items():
            weights = {x: weight * x.scale for x, weight in sums[key].items()}
            # Take the polarity that leaves fewer inputs in need of an inverter.
            leaning = sum(np.sign(weight) for x, weight in weights.items() if x is not ONE)
            scale = size if leaning < 0 else -size
            cell = Amplifier({x: -weight / scale for x, weight in weights.items()})
            self._buffers[key] = self._add("sum", scale, cell, value)
        return [
            (self._buffers[frozenset(form.items())], 1.0)
            if len(form) > 1
            else next(iter(form.items()))
            for form in forms
        ]

    def _add(self, kind: str, scale: float, cell: Cell, values: Floats) -> Wire:
        self._counts[kind] += 1
        name = f"{kind}{self._stage.number}_{self._counts[kind]}"
        wire = Wire(name, float(scale), self._purpose, self._stage.number, cell)
        self._values[wire] = values
        return wire

    def _value(self, form: Form) -> Floats:
        terms = (weight * self._values[wire] for wire, weight in form.items())
        return sum(terms, np.zeros_like(self._gains))


def _constant(value: float) -> Form:
    return {ONE: value} if value else {}


def _is_constant(form: Form) -> bool:
    return form.keys() <= {ONE}


def _peak(values: Iterable[Floats]) -> float:
    return max((float(np.abs(x[np.isfinite(x)]).max(initial=0)) for x in values), default=0.0)
