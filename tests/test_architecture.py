"""The rules of docs/architecture.md that import-linter does not enforce."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ROOTS = [ROOT / "foveate", *sorted(ROOT.glob("*/foveate_*/"))]


def class_names(root):
    trees = (ast.parse(path.read_text()) for path in root.rglob("*.py"))
    return [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]


def test_no_two_classes_share_a_name():
    counts = Counter(name.lstrip("_") for root in ROOTS for name in class_names(root))
    assert (len(ROOTS), [name for name, count in counts.items() if count > 1]) == (5, [])


@pytest.mark.parametrize("root", ROOTS, ids=lambda root: root.name)
def test_a_root_holds_its_folders_and_little_else(root):
    assert len(list(root.glob("*.py"))) <= 8
