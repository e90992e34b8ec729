"""The rules of docs/architecture.md that import-linter does not enforce, and its table of parts."""

import ast
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate_model.machines import MACHINES
from foveate_model.machines.compatibility import require_holding, require_monitor, require_quadratic
from foveate_model.machines.machine import FabricMachine
from foveate_model.problems import PROBLEMS
from foveate_spice.tech import technologies

ROOT = Path(__file__).parent.parent
ROOTS = [ROOT / "foveate", *sorted(ROOT.glob("*/foveate_*/"))]
SOURCES = [path for root in ROOTS for path in root.rglob("*.py")]


@cache
def tree_of(path):
    return ast.parse(path.read_text())


def test_no_two_classes_share_a_name():
    nodes = (node for path in SOURCES for node in ast.walk(tree_of(path)))
    counts = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert (len(ROOTS), [name for name, count in counts.items() if count > 1]) == (5, [])


@pytest.mark.parametrize("root", ROOTS, ids=lambda root: root.name)
def test_a_root_holds_its_folders_and_little_else(root):
    assert len(list(root.glob("*.py"))) <= 8


def test_no_modules_import_each_other_in_a_circle():
    """import-linter compares siblings, and so misses a circle through a folder's `__init__.py`."""
    graph = grimp.build_graph(*(root.name for root in ROOTS), cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len([*TopologicalSorter(imports).static_order()]) == len(SOURCES)


def test_few_files_name_the_weak_membrane():
    assert sum("membrane" in path.read_text().lower() for path in SOURCES) <= 20


def machines_tested_for(tree):
    """The machines whose name or class is in a comparison, a `case` or a test of type or prefix."""
    kinds = {name: kind for kind, x in MACHINES.items() for name in (kind, x.__name__)}
    for test in filter(is_a_test, ast.walk(tree)):
        for node in ast.walk(test):
            match node:
                case ast.Constant(str(text)) | ast.Name(text) | ast.Attribute(attr=text):
                    if not isinstance(node, ast.Constant) and text.islower():
                        continue  # a variable, such as a queue's `full`
                    if kind := kinds.get(text.partition(":")[0]):
                        yield kind


def is_a_test(node):
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func).rpartition(".")[2]
        return called in ("isinstance", "issubclass", "startswith")
    return isinstance(node, ast.Compare | ast.pattern)


def test_only_a_machines_own_files_branch_on_its_name():
    found = [
        f"{path.relative_to(ROOT)}: {kind}"
        for path in SOURCES
        for kind in machines_tested_for(tree_of(path))
        if kind not in (path.stem, path.parent.name)
    ]
    assert found == []


@pytest.mark.parametrize(
    "code",
    [
        "machine.kind == 'torus'",
        "machine.kind in ('torus', 'ring')",
        "machine.kind != Torus.kind",
        "name.startswith('torus:')",
        "isinstance(machine, machines.Torus)",
        "match machine:\n    case Torus(): pass",
    ],
)
def test_a_branch_on_a_machines_name_is_noticed(code):
    assert set(machines_tested_for(ast.parse(code))) == {"torus"}


def example_problems():
    """One of each kind. The graphs are meshes, so that a torus may take them."""
    mesh = nx.to_numpy_array(nx.grid_2d_graph(3, 3))
    image = np.eye(3)
    return [
        *(make(mesh) for make in (fv.maxcut, fv.ising, fv.qubo)),
        fv.tsp(np.random.default_rng(0).random((4, 2))),
        *(make(mesh, mesh) for make in (fv.qap, fv.matching)),
        *(make(image) for make in (fv.segmentation, fv.membrane)),
        *(make([[1, -2]]) for make in (fv.sat, fv.maxsat)),
        *(make(mesh) for make in (fv.clique, fv.independent_set)),
        fv.colouring(mesh, 2),
        fv.polynomial({(0, 1, 2): 1}),
    ]


def holds(machine, problem):
    try:
        require_monitor(machine, problem)
        if machine.is_streaming:
            return bool(require_quadratic(machine, problem))
        return not isinstance(machine, FabricMachine) or bool(require_holding(machine, problem))
    except fv.InputError:
        return False


def column_of(machine, problems):
    def listed(names):
        return ", ".join(f"`{name}`" for name in names) or "none"

    held = [x.instance.title for x in problems if holds(machine, x)]
    has_fabric, has_circuit = isinstance(machine, FabricMachine), not machine.is_programmable
    circuit, loop = ("array", "array") if has_fabric else ("circuit", "sequenced circuit")
    loops = technologies(loop) if has_fabric or has_circuit else ()
    macros = technologies("macro") if has_fabric else ()
    return {
        "machine": f"`{machine.syntax}`",
        "problems": "all" if len(held) == len(problems) else "; ".join(held),
        "dynamics": listed(machine.dynamics),
        "steppers": listed(machine.steppers),
        "attention on the simulator": listed(machine.attentions),
        "attention in Verilog": listed(machine.fabric_attentions if has_fabric else ()),
        "cells in a netlist": listed(technologies(circuit) if has_fabric or has_circuit else ()),
        "cells in a macro, with its layout": listed(macros),
        "cells in a co-simulation": listed([*loops, *macros]),
    }


def test_the_table_of_what_works_with_what_is_made_from_the_parts():
    problems = example_problems()
    assert {type(problem.instance) for problem in problems} == set(PROBLEMS.values())
    columns = [column_of(kind.of_cells(4), problems) for kind in MACHINES.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    rows.insert(1, ["---"] * len(rows[0]))
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page = (ROOT / "docs" / "architecture.md").read_text()
    assert f"\n{table}\n" in page, f"docs/architecture.md should have this table:\n\n{table}"
