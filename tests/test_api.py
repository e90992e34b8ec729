"""docs/api.md is the list of what is public, so it must be the same as the code."""

import dataclasses
import inspect
import re
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

import foveate as fv
from foveate import sampler
from foveate_model.language.neurons import Settings
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import Words

PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text()

# What has no underscore because other modules use it, and is not for users.
INTERNAL = {
    "e": {"operation", "operands", "key", "inputs", "constant", "of", "weighted_sum", "mapped"},
    "problem": {"instance", "network", "energy", "answer", "warnings", "spins", "corner_answer"}
    | {"readout", "dynamics", "standard_objective", "is_standard", "progress_measure"}
    | {"monitor", "kept_state", "answering_state"},
    "schedule": {"ticks", "tick_count", "noise_slot", "noise_spans"}
    | {"parameter_values", "last_parameters", "tail"},
    "scene": {"machine", "fabric"},
    "sampler": {*dir(sampler.dimod.Sampler), *dir(sampler.dimod.Initialized)}.union(
        dir(sampler.dimod.PolySampler)
    )
    - {"sample", "sample_poly", "parameters", "properties"},
    "driver": set(),
    "bus": set(),
}


@pytest.fixture(scope="module")
def objects():
    """Each name that starts an entry of the page."""
    scenes, problem = [], fv.Problem(fv.spin("s", 2).sum())

    def look(scene):
        scenes.append(scene)
        return iter([])

    fv.solve(problem, machine="virtual:1", stepper="reference", attention=look)
    return SimpleNamespace(
        fv=fv,
        Sampler=sampler.Sampler,
        e=problem.objective,
        problem=problem,
        schedule=problem.schedule,
        scene=scenes[0],
        sampler=sampler.Sampler(),
        driver=fv.hdl.Driver,
        bus=fv.hdl.SerialBus,
    )


def entries(page):
    """Each name in a table's first column, with its arguments in brackets if it has any."""
    cells = "".join(re.findall(r"^\| (.*?) \|", page, re.M))
    return dict(re.findall(r"`([\w.]+)(\(.*?\))?`", cells))


def listed_arguments(text):
    exec(f"def listed{text}: ...", names := {})
    return arguments(names["listed"])


def arguments(function):
    """A default that is no literal is written as `...`."""

    def shown(default):
        is_literal = isinstance(default, int | float | str | tuple | None)
        return default if is_literal or default is inspect.Parameter.empty else ...

    hidden = INTERNAL["problem"] if function is fv.Problem else {"self"}
    found = inspect.signature(function).parameters.values()
    return [(x.name, x.kind, shown(x.default)) for x in found if x.name not in hidden]


def differences(page, objects):
    public = {f"fv.{name}" for name in fv.__all__} - {"fv.spice", "fv.hdl"} | {*sampler.__all__}
    public |= {f"fv.{part}.{x}" for part in ("spice", "hdl") for x in getattr(fv, part).__all__}
    for owner, internal in INTERNAL.items():
        members = set(dir(getattr(objects, owner))) - internal - {"constraints"}  # only an argument
        public |= {f"{owner}.{name}" for name in members if not name.startswith("_")}
    listed = entries(page)
    found = public - listed.keys()
    for name, text in listed.items():
        value = reduce(lambda owner, part: getattr(owner, part, ...), name.split("."), objects)
        is_only_a_type = isinstance(value, type) and issubclass(value, Exception | fv.Result)
        actual = arguments(value) if callable(value) and not is_only_a_type else None
        if value is ... or actual != (listed_arguments(text) if text else None):
            found.add(name)
    return found


def test_the_page_lists_every_public_name_as_it_is(objects):
    assert differences(PAGE, objects) == set()


def test_the_type_of_every_public_functions_result_is_public():
    functions = [getattr(part, name) for part in (fv, fv.spice, fv.hdl) for name in part.__all__]
    hints = [x.__annotations__["return"] for x in functions if inspect.isfunction(x)]
    kinds = {kind for hint in hints for kind in get_args(hint) or [hint]}
    results = {x for x in kinds if isinstance(x, type) and issubclass(x, fv.Result)}
    assert {x.__name__ for x in results} - set(fv.__all__) == {"SpreadingResult"}


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("`fv.qap(a, b)`", "", {"fv.qap"}),
        ("`fv.qap(a, b)`", "`fv.qap`", {"fv.qap"}),
        ("fv.qap(a, b)", "fv.qap(b, a)", {"fv.qap"}),
        ("fv.qap(a, b)", "fv.qap(a, *, b)", {"fv.qap"}),
        ("starts=8", "starts=9", {"fv.tune"}),
        ("scene.capacity", "scene.room", {"scene.capacity", "scene.room"}),
    ],
)
def test_a_wrong_entry_is_noticed(objects, old, new, names):
    found = differences(PAGE.replace(old, new), objects)
    assert found - differences(PAGE, objects) == names


@pytest.mark.parametrize(
    ("start", "names"),
    [
        ("The neurons' `settings` are", [*Settings.__annotations__]),
        (
            "The `options` of a design are",
            [x.name for group in (Words, Timing) for x in dataclasses.fields(group)]
            + ["bias_bits"],
        ),
    ],
)
def test_the_keywords_behind_two_stars_are_listed(start, names):
    sentence = PAGE.split(start)[1].split(".")[0]
    assert sorted(re.findall(r"`(\w+)`", sentence)) == sorted(names)
