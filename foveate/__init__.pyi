# The public names, each of which docs/api.md lists. `__init__.py` loads them from this list.

from foveate import hdl as hdl
from foveate import spice as spice
from foveate.build.fpga import FpgaResult as FpgaResult
from foveate.build.layout import LayoutResult as LayoutResult
from foveate.build.results import FabricResult as FabricResult
from foveate.build.verilog import VerilogResult as VerilogResult
from foveate.explore.sweeps.result import SweepResult as SweepResult
from foveate.explore.sweeps.run import sweep as sweep
from foveate.explore.yields import YieldResult as YieldResult
from foveate.explore.yields import chip_yield as chip_yield
from foveate.problems import bisection_tree as bisection_tree
from foveate.problems import clique as clique
from foveate.problems import colouring as colouring
from foveate.problems import cqm as cqm
from foveate.problems import independent_set as independent_set
from foveate.problems import ising as ising
from foveate.problems import matching as matching
from foveate.problems import maxcut as maxcut
from foveate.problems import maxsat as maxsat
from foveate.problems import membrane as membrane
from foveate.problems import polynomial as polynomial
from foveate.problems import qap as qap
from foveate.problems import qubo as qubo
from foveate.problems import sat as sat
from foveate.problems import segmentation as segmentation
from foveate.problems import tsp as tsp
from foveate.reading import read as read
from foveate.reporting.report import ReportResult as ReportResult
from foveate.reporting.report import report as report
from foveate.runs.results import AnswerResult as AnswerResult
from foveate.runs.results import Result as Result
from foveate.solver.results import SolveResult as SolveResult
from foveate.solver.solving import solve as solve
from foveate.solver.tuning import tune as tune
from foveate.verify.arrays.export import ArrayResult as ArrayResult
from foveate.verify.board.run import BoardResult as BoardResult
from foveate.verify.circuits.result import DeckResult as DeckResult
from foveate.verify.circuits.result import SpiceResult as SpiceResult
from foveate.verify.cosim.result import CosimResult as CosimResult
from foveate.verify.macro.result import MacroResult as MacroResult
from foveate_model.devices.description import Devices as Devices
from foveate_model.language.calculus import force as force
from foveate_model.language.calculus import grad as grad
from foveate_model.language.calculus import score as score
from foveate_model.language.expr import clocked as clocked
from foveate_model.language.expr import parameter as parameter
from foveate_model.language.expr import phase as phase
from foveate_model.language.neurons import binary as binary
from foveate_model.language.neurons import exponential as exponential
from foveate_model.language.neurons import linear as linear
from foveate_model.language.neurons import multiplier as multiplier
from foveate_model.language.neurons import spin as spin
from foveate_model.network.constructions.attention import k_winners as k_winners
from foveate_model.network.constructions.attention import rate_attention as rate_attention
from foveate_model.network.constructions.attention import (
    three_phase_attention as three_phase_attention,
)
from foveate_model.network.constructions.descent import blocks as blocks
from foveate_model.network.constructions.descent import line_minimization as line_minimization
from foveate_model.network.constructions.descent import projection as projection
from foveate_model.network.constructions.mechanisms import block_attention as block_attention
from foveate_model.network.constructions.mechanisms import (
    orthogonal_attention as orthogonal_attention,
)
from foveate_model.network.constructions.mechanisms import queue_attention as queue_attention
from foveate_model.network.constructions.mechanisms import synergy_attention as synergy_attention
from foveate_model.network.constructions.windows import rolling_attention as rolling_attention
from foveate_model.network.schedule import Schedule as Schedule
from foveate_model.problems.problem import Problem as Problem
from foveate_model.support.errors import FoveateError as FoveateError
from foveate_model.support.errors import InputError as InputError
from foveate_model.support.errors import ToolError as ToolError
