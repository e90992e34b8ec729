"""The kinds of problem, by the tag under which each is stored. `instance.py` is their interface."""

from foveate_model.problems.constrained.graphs import Clique, Colouring, IndependentSet
from foveate_model.problems.constrained.program import IntegerProgram
from foveate_model.problems.constrained.sat import MaxSat, Sat
from foveate_model.problems.instance import Instance
from foveate_model.problems.ising import Ising
from foveate_model.problems.matching import GraphMatching
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.qap import Qap
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.tsp import Tsp

# A tag and its class's fields are in stored files: to change either needs a migration.
PROBLEMS: dict[str, type[Instance]] = {
    "MaxCut": MaxCut,
    "Ising": Ising,
    "Qubo": Qubo,
    "Tsp": Tsp,
    "Qap": Qap,
    "GraphMatching": GraphMatching,
    "TwoLabel": TwoLabel,
    "Membrane": Membrane,
    "Sat": Sat,
    "MaxSat": MaxSat,
    "Colouring": Colouring,
    "Clique": Clique,
    "IndependentSet": IndependentSet,
    "IntegerProgram": IntegerProgram,
}
