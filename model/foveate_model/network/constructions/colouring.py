"""The graph of the Hessian, and the blocks of neurons that a colouring of it finds."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from foveate_model.language import calculus, graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Linear, Output, Reading
from foveate_model.language.variable import Variable
from foveate_model.network.network import Network
from foveate_model.support.types import Floats


def colour_blocks(energy: Expr) -> list[list[Expr]]:
    graph.free_in(energy)
    gradients = calculus.gradients(graph.uncontrolled(energy))
    ends = np.cumsum([0] + [variable.size for variable in gradients]).tolist()
    starts = dict(zip(gradients, ends, strict=False))
    links = vstack([_inputs(gradient, starts, ends[-1]) for gradient in gradients.values()])
    hessian = nx.from_scipy_sparse_array(links)
    hessian.remove_edges_from(list(nx.selfloop_edges(hessian)))
    # Breadth first gives any bipartite graph, such as a mesh, two colours.
    strategies = ("connected_sequential_bfs", "largest_first")
    colourings = [nx.greedy_color(hessian, strategy) for strategy in strategies]
    fewest = min(colourings, key=lambda colouring: max(colouring.values(), default=0))
    colours = np.array([fewest[neuron] for neuron in range(ends[-1])])

    def block(colour: int) -> list[Expr]:
        uses = []
        for variable, start in starts.items():
            x = Expr(Output(variable), (), variable.shape)
            mask = colours[start : start + x.size].reshape(x.shape) == colour
            if mask.any():
                uses.append(x if mask.all() else x.when(mask))
        return uses

    return [block(colour) for colour in np.unique(colours)]


def dependencies(network: Network) -> csr_array:
    """Row i is above 0 for each neuron that is free with neuron i in a phase and drives it."""
    starts = {variable: place.start for variable, place in network.slices.items()}
    rows = {variable: csr_array((variable.size, network.size)) for variable in starts}
    for stage in network.stages:
        for x, gradient in calculus.gradients(graph.uncontrolled(stage.phase.objective)).items():
            rows[x] += _inputs(gradient, starts, network.size)
    return csr_array(vstack(list(rows.values())))


def neighbours(energy: Expr, x: Expr) -> tuple[csr_array, Floats]:
    """The paper's Nbr with its diagonal: row i is 1 for each neuron of x that i's score reads.

    Also gives 1 for each neuron whose score reads another free variable.
    """
    own, free = graph.variable_of(x, "attention"), graph.free_in(energy)
    order = [own, *(variable for variable in free if variable is not own)]
    ends = np.cumsum([0] + [variable.size for variable in order]).tolist()

    def as_output(node: Expr) -> Expr:
        if isinstance(node.operation, Reading) and node.operation.variable in free:
            return Expr(Output(node.operation.variable), (), node.shape)
        return node

    gradient = graph.rewrite(calculus.grad(graph.uncontrolled(energy), x), as_output)
    reads = _inputs(gradient, dict(zip(order, ends, strict=False)), ends[-1])
    links = csr_array(reads[:, : x.size] + eye_array(x.size) > 0).astype(np.float64)
    return links, np.minimum(reads[:, x.size :].sum(axis=1), 1.0)


def _inputs(root: Expr, starts: dict[Variable, int], neurons: int) -> csr_array:
    """Which free neurons each entry of an expression depends on."""
    patterns: dict[bytes, csr_array] = {}
    for node in graph.walk([root]):
        operands = [patterns[operand.key] for operand in node.inputs]
        match node.operation:
            case Output(variable):
                pattern = eye_array(node.size, neurons, k=starts[variable], format="csr")
            case Linear():
                pattern = abs(node.operation.flattened()) @ operands[0]
            case _:
                pattern = sum(operands, csr_array((node.size, neurons)))
        patterns[node.key] = (pattern != 0).astype(np.float64)
    return patterns[root.key]
