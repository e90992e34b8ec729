"""The graphs and quadratic models that other Python libraries make, as instances."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from foveate_model.problems.ising import Ising
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.validation import Numbers, numbers, sparse_square
from foveate_model.support.errors import InputError


def adjacency(graph: Any) -> Any:
    """A networkx graph's weights, in the order of its nodes. A matrix is given back as it is."""
    if not _is_graph(graph):
        return _aligned(graph)
    import networkx

    if not graph:
        return sparse.csr_array((0, 0))
    if any("bias" in x and "weight" not in x for *_, x in graph.edges.data()):
        raise InputError(
            "the graph's edges have a 'bias' and no 'weight', as a dimod model's do: "
            "give it to ising or qubo, or name the attribute 'weight'"
        )
    try:
        return networkx.to_scipy_sparse_array(graph, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"every edge's weight must be a real number: {error}") from None


def maxcut_of(graph: Any) -> MaxCut:
    if _is_model(graph):
        raise InputError("a dimod model is no graph to cut: give it to ising or qubo")
    if not isinstance(graph, Mapping):
        return MaxCut.from_matrix(adjacency(graph))
    terms = _Terms.of_dicts(graph, {})
    once = terms.pairs
    both = once.multiply(once.T)
    if both.nnz and (once != once.T).nnz:
        raise InputError(
            "some pairs are given in both orders, so they could add or be one edge: "
            "give each edge once, with its whole weight"
        )
    return replace(MaxCut.from_matrix(once if both.nnz else once + once.T), names=terms.names)


def ising_of(couplings: Any, fields: Any, *, maximize: bool) -> Ising | Qubo:
    if isinstance(couplings, Mapping):
        fields = fields if isinstance(fields, Mapping | None) else dict(enumerate(fields))
        if any(isinstance(key, tuple) and len(key) == 2 and key[0] == key[1] for key in couplings):
            raise InputError("a spin cannot be coupled to itself: give its bias among the fields")
        return _Terms.of_dicts(couplings, fields or {}).instance("SPIN", maximize)
    if _is_model(couplings) or (_is_graph(couplings) and _has_biases(couplings)):
        terms, vartype = _model_terms(couplings, "SPIN")
        if fields is not None and (terms.linear.any() or _is_model(couplings)):
            raise InputError("the model has biases of its own: leave out the fields")
        if fields is None:
            return terms.instance(vartype, maximize)
        couplings, offset = terms.pairs + terms.pairs.T, terms.offset
        return Ising.from_matrix(couplings, fields, maximize=maximize).plus(offset)
    matrix = sparse_square(adjacency(couplings), "the couplings")
    if isinstance(fields, Mapping):
        labels = couplings if _is_graph(couplings) else range(matrix.shape[0])
        if strays := fields.keys() - set(labels):
            raise InputError(f"the field of {strays.pop()!r:.60} is on no spin: remove it")
        fields = [fields.get(label, 0) for label in labels]
    return Ising.from_matrix(matrix, fields, maximize=maximize)


def qubo_of(model: Any, *, maximize: bool) -> Ising | Qubo:
    if isinstance(model, tuple) and len(model) == 2 and isinstance(model[0], Mapping):
        return qubo_of(model[0], maximize=maximize).plus(model[1])  # as dimod's to_qubo gives
    if isinstance(model, Mapping):
        return _Terms.of_dicts(model, {}).instance("BINARY", maximize)
    if _is_model(model) or _is_graph(model):
        terms, vartype = _model_terms(model, "BINARY")
        return terms.instance(vartype, maximize)
    return Qubo.from_matrix(_aligned(model), maximize=maximize)


@dataclass(frozen=True)
class _Terms:
    """A quadratic model in which every entry of `pairs` counts once."""

    names: tuple[Hashable, ...] | None
    pairs: sparse.csr_array
    linear: Numbers
    offset: float = 0

    @classmethod
    def of_dicts(cls, pairs: Mapping[Any, Any], linear: Mapping[Any, Any]) -> Self:
        for key in pairs:
            if not isinstance(key, tuple) or len(key) != 2:
                raise InputError(f"the key {key!r:.60} is not a pair: write {{(u, v): number}}")
        labels = list(dict.fromkeys([*linear, *(label for key in pairs for label in key)]))
        are_indices = set(labels) == set(range(len(labels)))
        labels = sorted(labels) if are_indices else labels
        terms = cls.of(labels, ((*key, x) for key, x in pairs.items()), linear)
        return terms if are_indices else replace(terms, names=_names(labels))

    @classmethod
    def of(cls, labels: list[Any], pairs: Iterable[Any], linear: Mapping[Any, Any]) -> Self:
        place = {label: index for index, label in enumerate(labels)}
        rows = [(place[u], place[v], bias) for u, v, bias in pairs]
        i, j, biases = zip(*rows, strict=True) if rows else ((), (), ())
        ends = np.array([i, j], np.int64)
        matrix = sparse.coo_array((numbers(biases, "the biases"), ends), (len(labels),) * 2)
        fields = numbers([linear.get(label, 0) for label in labels], "the biases")
        return cls(None, sparse_square(matrix, "the biases"), fields)

    def instance(self, vartype: str, maximize: bool) -> Ising | Qubo:
        made: Ising | Qubo
        if vartype == "SPIN":
            made = Ising.from_matrix(self.pairs + self.pairs.T, self.linear, maximize=maximize)
        else:
            diagonal = sparse.dia_array((self.linear[None], [0]), self.pairs.shape)
            made = Qubo.from_matrix(self.pairs + diagonal, maximize=maximize)
        return replace(made, names=self.names).plus(self.offset)


def _model_terms(model: Any, default: str) -> tuple[_Terms, str]:
    """Of a dimod model, or a networkx graph with biases. Each knows its variables' kind best."""
    if _is_model(model):
        terms = _Terms.of_dicts(model.quadratic, model.linear)
    else:
        if model.is_directed():
            raise InputError("the graph is directed: give an undirected one, each pair once")
        edges = ((u, v, _bias(x)) for u, v, x in model.edges.data())
        terms = _Terms.of(list(model), edges, {v: x.get("bias", 0) for v, x in model.nodes.data()})
    kinds = {getattr(model, "vartype", None)}
    if _is_graph(model):  # a copy of dimod's graph keeps only what its nodes say
        kinds |= {kind for _, kind in model.nodes.data("vartype")}
    found = {str(getattr(kind, "name", kind)) for kind in kinds - {None}} or {default}
    if found not in ({"SPIN"}, {"BINARY"}):
        raise InputError("the model's variables are not all SPIN or all BINARY: give a dimod BQM")
    return replace(terms, offset=getattr(model, "offset", 0)), found.pop()


def _bias(attributes: Mapping[str, Any]) -> Any:
    bias = attributes.get("bias", attributes.get("weight", 1))
    if attributes.get("weight", bias) != bias:
        raise InputError("an edge has both a 'bias' and another 'weight': keep the one to use")
    return bias


def _names(labels: list[Any]) -> tuple[Hashable, ...]:
    """Labels in a form that can be stored, and that JSON can tell apart as text."""

    def plain(label: Any) -> Hashable:
        if isinstance(label, tuple):
            return tuple(map(plain, label))
        label = label.item() if isinstance(label, np.generic) else label
        return label if isinstance(label, str | int) else str(label)

    names = tuple(map(plain, labels))
    if len(set(map(str, names))) < len(names):
        raise InputError("two variables have names that are the same as text: rename one")
    return names


def _aligned(matrix: Any) -> Any:
    """A data frame whose columns have its rows' labels, with the columns in the rows' order."""
    is_frame = hasattr(matrix, "loc") and hasattr(matrix, "columns")
    is_labelled = is_frame and matrix.index.is_unique and set(matrix.index) == set(matrix.columns)
    return matrix.loc[:, matrix.index] if is_labelled else matrix


def _has_biases(graph: Any) -> bool:
    attributes = [x for *_, x in graph.edges.data()] + [x for _, x in graph.nodes.data()]
    return any("bias" in x for x in attributes)


# These are told without their libraries, which load slowly or may be missing.
def _is_graph(data: Any) -> bool:
    return hasattr(data, "adj") and hasattr(data, "nodes")


def _is_model(data: Any) -> bool:
    return hasattr(data, "quadratic") and hasattr(data, "linear")
