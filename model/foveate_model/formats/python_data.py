"""The graphs and quadratic models that other Python libraries make, as instances."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse

from foveate_model.formats import columns
from foveate_model.formats.both_ways import is_listed_both_ways
from foveate_model.formats.cells import is_number
from foveate_model.problems.ising import Ising
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.validation import Numbers, numbers, sparse_square
from foveate_model.support.errors import InputError


def adjacency(graph: Any) -> Any:
    """A networkx graph's weights, in the order of its nodes. A matrix is given back as it is."""
    if not _is_graph(graph):
        return _aligned(graph)
    keys = _weight_keys(graph)
    weights = [key for key in keys if not columns.is_exactly(columns.COUPLING, key)]
    if keys and not weights:
        raise InputError(
            f"the graph's edges have a {keys[0]!r} and no 'weight', as a model's do: "
            "give it to ising or qubo, or name the attribute 'weight'"
        )
    return _matrix_of(graph, weights)


def maxcut_of(graph: Any) -> MaxCut:
    if _is_model(graph):
        raise InputError("a dimod model is no graph to cut: give it to ising or qubo")
    if not isinstance(graph := _by_pair(graph), Mapping):
        return MaxCut.from_matrix(adjacency(graph))
    terms = _Terms.of_dicts(graph, {})
    once = terms.pairs.tocoo()
    is_both_ways = is_listed_both_ways(once.row, once.col, once.data)
    if not is_both_ways and any(u != v and x and (v, u) in graph for (u, v), x in graph.items()):
        raise InputError(
            "some pairs are given in both orders, so they could add or be one edge: "
            "give each edge once, with its whole weight"
        )
    return replace(MaxCut.from_matrix(once if is_both_ways else once + once.T), names=terms.names)


def graph_of(graph: Any) -> MaxCut:
    """With every edge of a networkx graph or of a list of pairs, whatever its weight."""
    if _is_graph(graph):
        labels, pairs = list(graph), list(graph.edges())
    elif _are_pairs(given := graph.tolist() if isinstance(graph, np.ndarray) else graph):
        listed = sorted(given, key=repr) if isinstance(given, set) else given
        labels, pairs = [], [tuple(pair) for pair in listed]
    else:
        return maxcut_of(graph)
    if loops := [u for u, v in pairs if u == v]:
        raise InputError(f"an edge joins {loops[0]!r:.60} to itself: remove it")
    edges = dict.fromkeys(pairs, 1)
    terms = (
        _Terms.of(labels, ((*x, 1) for x in edges), {}) if labels else _Terms.of_dicts(edges, {})
    )
    names = terms.names if labels == list(range(len(labels))) else plain_names(labels)
    return replace(MaxCut.from_matrix(terms.pairs + terms.pairs.T), names=names)


def _are_pairs(data: Any) -> bool:
    """Two lists such as [[0, 1], [1, 0]] are a matrix, if a graph can have that one."""
    if not isinstance(data, list | tuple | set):
        return False
    if not all(isinstance(x, tuple | list) and len(x) == 2 for x in data):
        return False
    match data:
        case [list([0, weight]), list([mirrored, 0])] if weight == mirrored:
            return False
    return all(isinstance(label, Hashable) for pair in data for label in pair)


def ising_of(couplings: Any, fields: Any, *, maximize: bool) -> Ising | Qubo:
    couplings, fields = _by_pair(couplings), _by_label(fields) if _is_series(fields) else fields
    if isinstance(couplings, Mapping):
        if any(isinstance(key, tuple) and len(key) == 2 and key[0] == key[1] for key in couplings):
            raise InputError("a spin cannot be coupled to itself: give its bias among the fields")
        fields = fields if isinstance(fields, Mapping | None) else _by_index(fields, couplings)
        return _Terms.of_dicts(couplings, fields or {}).instance("SPIN", maximize)
    offset: float = 0
    if _is_model(couplings) or (_is_graph(couplings) and _has_biases(couplings)):
        terms, vartype = _model_terms(couplings, "SPIN")
        if fields is None:
            return terms.instance(vartype, maximize)
        if terms.linear.any() or _is_model(couplings) or vartype != "SPIN":
            raise InputError("the model has biases of its own: leave out the fields")
        matrix, offset = terms.pairs + terms.pairs.T, terms.offset
    elif _is_graph(couplings):
        matrix = _matrix_of(couplings, _weight_keys(couplings))
    else:
        matrix = sparse_square(_aligned(couplings), "the couplings")
    if isinstance(fields, Mapping):
        labels = _labels(couplings) or range(matrix.shape[0])
        if strays := fields.keys() - set(labels):
            raise InputError(f"the field of {strays.pop()!r:.60} is on no spin: remove it")
        fields = [fields.get(label, 0) for label in labels]
    return Ising.from_matrix(matrix, fields, maximize=maximize).plus(offset)


def qubo_of(model: Any, *, maximize: bool) -> Ising | Qubo:
    if isinstance(model, tuple) and len(model) == 2 and isinstance(model[0], Mapping):
        (offset,) = _list_of([model[1]], "the offset")  # as dimod's to_qubo gives
        return qubo_of(model[0], maximize=maximize).plus(offset)
    if isinstance(model := _by_pair(model), Mapping):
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
        return terms if are_indices else replace(terms, names=plain_names(labels))

    @classmethod
    def of(
        cls,
        labels: list[Any],
        pairs: Iterable[Any],
        linear: Mapping[Any, Any],
        what: str = "the biases",
    ) -> Self:
        place = {label: index for index, label in enumerate(labels)}
        rows = [(place[u], place[v], bias) for u, v, bias in pairs]
        i, j, biases = zip(*rows, strict=True) if rows else ((), (), ())
        ends = np.array([i, j], np.int64)
        matrix = sparse.coo_array((_list_of(biases, what), ends), (len(labels),) * 2)
        fields = _list_of([linear.get(label, 0) for label in labels], what)
        return cls(None, sparse_square(matrix, what), fields)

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
        keys, field_keys = _weight_keys(model), _field_keys(model)
        edges = ((u, v, _attribute(x, keys, 1)) for u, v, x in model.edges.data())
        fields = {node: _attribute(x, field_keys, 0) for node, x in model.nodes.data()}
        terms = _Terms.of(list(model), edges, fields)
    kinds = {getattr(model, "vartype", None)}
    if _is_graph(model):  # a copy of dimod's graph keeps only what its nodes say
        kinds |= {kind for _, kind in model.nodes.data("vartype")}
    found = {str(getattr(kind, "name", kind)) for kind in kinds - {None}} or {default}
    if found not in ({"SPIN"}, {"BINARY"}):
        raise InputError("the model's variables are not all SPIN or all BINARY: give a dimod BQM")
    return replace(terms, offset=getattr(model, "offset", 0)), found.pop()


def _matrix_of(graph: Any, keys: list[str]) -> sparse.csr_array:
    """Parallel edges add, and an edge that is not directed is at both [i, j] and [j, i]."""
    edges = [(u, v, _attribute(x, keys, 1)) for u, v, x in graph.edges.data()]
    if words := [x for *_, x in edges if isinstance(x, str) and not is_number(x.strip())]:
        raise InputError(f"every edge's weight must be a real number, not {words[0]!r:.60}")
    if not graph.is_directed():
        edges += [(v, u, x) for u, v, x in edges if u != v]
    return _Terms.of(list(graph), edges, {}, "the edges' weights").pairs


def _weight_keys(graph: Any) -> list[str]:
    """The edges' attributes that are named as weights, by the rules for a table's columns."""
    found = {key: x for *_, attributes in graph.edges.data() for key, x in attributes.items()}
    names = [key for key in found if isinstance(key, str)]
    keys = [key for key in names if columns.names_a_weight(key)]
    if any(columns.has("weights?", key) for key in keys):
        keys = [key for key in keys if columns.has(f"weights?|{columns.COUPLING}", key)]
    for key in () if keys else names:
        if isinstance(found[key], Real) and not columns.is_exactly(columns.KEY, key):
            warnings.warn(f"every weight is 1: to use {key!r}, name it 'weight'", stacklevel=5)
    return keys


def _field_keys(graph: Any) -> list[str]:
    """The nodes' attributes that hold numbers and are named as linear terms."""
    found = {key: x for _, attributes in graph.nodes.data() for key, x in attributes.items()}
    names = [key for key, x in found.items() if isinstance(key, str)]
    keys = [key for key in names if columns.is_exactly(f"bias|{columns.FIELD}", key)]
    return [key for key in keys if key == "bias" or isinstance(found[key], Real)]


def _attribute(attributes: Mapping[str, Any], keys: list[str], default: float) -> Any:
    given = [key for key in keys if key in attributes]
    if len(given) > 1 and any(attributes[key] != attributes[given[0]] for key in given):
        raise InputError(
            f"{' and '.join(map(repr, given))} differ in the graph: keep the one to use"
        )
    return attributes[given[0]] if given else default


def _list_of(values: Any, what: str) -> Numbers:
    if (array := numbers(values, what)).ndim != 1:
        raise InputError(f"{what} must be one number each, not an array of shape {array.shape}")
    return array


def _by_index(fields: Any, couplings: Mapping[Any, Any]) -> dict[int, Any]:
    """A list of fields has no labels, so those of the couplings must count from 0."""
    by_index = dict(enumerate(_list_of(fields, "the fields")))
    labels = {label for key in couplings if isinstance(key, tuple) for label in key}
    if by_index and labels and not (0 in labels and labels <= by_index.keys()):
        raise InputError(
            f"a list of {len(by_index)} fields needs spins labelled 0…{len(by_index) - 1}: "
            "give the fields as a dict by label"
        )
    return by_index


def _by_label(series: Any) -> dict[Any, Any]:
    if not series.index.is_unique:
        label = series.index[series.index.duplicated()][0]
        raise InputError(f"{label!r:.60} is listed twice: list it once, with its whole value")
    return dict(series.items())


def _by_pair(data: Any) -> Any:
    """A series, or a data frame with a row for each pair, as a dict. Other data is given back."""
    if _is_series(data):
        return _by_label(data)
    if not _is_frame(data) or _is_labelled(data):
        return data
    names = dict(enumerate(map(str, data.columns)))
    ends = columns.ends(names)
    weights = [k for k, name in names.items() if k not in ends and columns.names_a_weight(name)]
    if not any(len(names[k]) > 1 for k in ends + weights) and not (ends and len(names) == 3):
        return data
    ends = ends or [k for k in names if k not in weights]
    # Single letters, such as "u v w", may as well label a matrix.
    is_unclear = data.shape == (3, 3) and all(len(name) == 1 for name in names.values())
    if len(names) != 3 or len(weights) != 1 or is_unclear:
        listed = ",".join(names.values())
        raise InputError(
            f"cannot tell the pairs and their weights in the columns {listed:.200}: "
            "give just the columns source,target,weight or i,j,bias, or a matrix as an array"
        )
    return _by_label(data.set_index([data.columns[k] for k in ends]).iloc[:, 0])


def plain_names(labels: list[Any]) -> tuple[Hashable, ...]:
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
    if not _is_frame(matrix):
        return matrix
    places = {str(label): k for k, label in enumerate(matrix.columns)}
    if _is_labelled(matrix):
        return matrix.iloc[:, [places[str(label)] for label in matrix.index]]
    has_labels = not any(map(_counts_from_0, (matrix.index, matrix.columns)))
    if has_labels and not places.keys().isdisjoint(map(str, matrix.index)):
        raise InputError("the frame's labels do not match: give its rows and columns the same ones")
    return matrix


def _labels(data: Any) -> list[Any]:
    """Those of a graph's nodes, or of a data frame's rows or else its columns."""
    if _is_frame(data):
        return list(
            data.columns if _counts_from_0(data.index) and not _is_labelled(data) else data.index
        )
    return list(data) if _is_graph(data) else []


def _counts_from_0(labels: Any) -> bool:
    return list(labels) == list(range(len(labels)))


def _is_labelled(frame: Any) -> bool:
    """Whether rows and columns have the same labels. From a CSV file, the columns' are text."""
    rows, labels = (sorted(map(str, x)) for x in (frame.index, frame.columns))
    return rows == labels and len(set(rows)) == len(rows)


def _has_biases(graph: Any) -> bool:
    return bool(_field_keys(graph)) or any("bias" in x for *_, x in graph.edges.data())


# These are told without their libraries, which load slowly or may be missing.
def _is_graph(data: Any) -> bool:
    return hasattr(data, "adj") and hasattr(data, "is_directed")


def _is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and data.ndim == 2


def _is_series(data: Any) -> bool:
    return hasattr(data, "iloc") and data.ndim == 1


def _is_model(data: Any) -> bool:
    return hasattr(data, "quadratic") and hasattr(data, "linear") and not _is_frame(data)
