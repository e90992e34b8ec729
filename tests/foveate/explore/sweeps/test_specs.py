"""A sweep's file, and the designs that it expands to."""

import pytest

from foveate import InputError
from foveate.build.jobs import plan_job
from foveate.explore.sweeps.grid import expand, unused_settings
from foveate.explore.sweeps.points import all_points, batches, points_of
from foveate.explore.sweeps.settings import TABLES
from foveate.explore.sweeps.spec import Spec
from foveate_model.machines.words import fixed_point, saturates

PRISM = 'problems = ["prism.txt"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chipps = 3", "no key 'chipps'; the nearest is chips$"),
        ("Seeds = 3", "the nearest is seeds$"),
        ("[fabric]\nweightbits = 4", r"'weightbits' in \[fabric\]; the nearest is weight_bits$"),
        ("[devices]\nresistor_mismach = 0.1", "the nearest is resistor_mismatch$"),
        ("[devices]\nseeds = 3", "the nearest is seeds, which goes above the first table"),
        ("opamp_offset = 0.1", r"the nearest is opamp_offset, which goes under \[devices\]"),
        ("[gaol]\nyield = 0.5", "the nearest is goal"),
        ("[energy]\nopamp_wats = 1", "the nearest is opamp_watts"),
        ("goal = 0.9", r"under a line \[goal\]"),
        ("[goal]\nyield = 90", "0.99 is 99 %"),
        ("[goal]\nquality = true", "goal.quality is not a switch"),
        ("[energy]\nword_joules = true", "energy.word_joules is not a switch"),
        ("[devices]\nweight_bits = 4", r"the nearest is weight_bits, which goes under \[fabric\]"),
        ("[energy]\nclock_joules = -1", "energy.clock_joules is -1"),
        ("[fabric]\nweight_bits = [4, 40]", "weight bits is 40"),
        ("[fabric]\nweight_bits = []", "empty list"),
        ("[fabric]\nweight_bits = [[4]]", r"weight bits is \[4\]"),
        ("[devices]\nresistor_mismatch = [0.01, 5]", "0.01 is 1 %"),
        ('[devices]\nfile = "absent.toml"', "absent.toml: No such file"),
        ("[run]\nvisits = 5\nsweeps = 5", "give one"),
        ('attention = ["queu"]', "queue"),
        ('arrays = "analogue"', "give analog or digital"),
        ("trim = 1", "give true, false"),
        ("seeds = [0, -1]", "a seed is -1"),
        ("chips = 1000000\nseeds = 2", "2,000,000 runs; give a sweep 1,000,000 at most"),
        ("chips = ", "line 3"),
    ],
)
def test_a_fault_is_refused_before_any_work(written, cli, text, message):
    spec = written(text + "\n")
    with pytest.raises(InputError, match=message):
        Spec.read(spec)
    result = cli("sweep", spec, "-o", spec.parent / "out")
    assert result.exit_code == 2 and "sweep.toml" in result.stderr
    assert not (spec.parent / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PRISM, "there are no machines"),
        (PRISM + 'machines = ["virtual:8"]', "has no Verilog; use crossbar:8"),
        ('machines = "torus:4x4"\nproblems = "cubic16.txt"', "can be built.*use crossbar:16"),
        ('machines = "full"\nproblems = "absent*.txt"', r"absent\*.txt"),
        ('machines = "full"\nproblems = [{fiel = "prism.txt"}]', "the nearest is file$"),
        ('machines = "full"\nproblems = [{file = "prism.txt", best = "13"}]', "give a number"),
        ('machines = "full"\nproblems = [{file = "prism.txt", maximize = "no"}]', "maximize"),
        pytest.param(f'machines = "full"\nproblems = "{"a" * 300}"', "too long", id="long"),
        ('machines = "full"\nproblems = [{best = 13}]', "names no file"),
        ('machines = "full"\nproblems = [{file = "prism.txt", means = [0, 1]}]', ": means "),
        (PRISM + 'machines = "crossbar:4"\nfabric.neurons = 4', "with fabric.neurons = 10$"),
        (PRISM + 'machines = "crossbar:4"\nfabric.links = 300000', 'fabric.memory = "external"$'),
        (PRISM + 'machines = "full"\nrun.cycles = 100000000', "no design can be built"),
        ('machines = "full"\nproblems = ["prism.txt", "./prism.txt"]', "the same problem"),
    ],
)
def test_faults_in_the_problems_and_machines(written, text, message):
    with pytest.raises(InputError, match=message):
        expand(Spec.read(written(text, start="")))


def test_too_many_problems_are_refused_before_one_is_read(written):
    with pytest.raises(InputError, match="1,001 problems; give 1,000 at most"):
        Spec.read(written(f"problems = {['absent.txt'] * 1001}\nmachines = 'full'", start=""))


def test_a_file_as_people_save_it_gives_the_same_designs(written):
    clean = expand(Spec.read(written('arrays = ["analog"]\nattention = ["queue"]\n')))[0]
    text = '\ufeff# mine\r\n\r\nproblems = "pr*.txt"\r\nmachines = " Crossbar:4"\r\n'
    text += 'arrays = "ANALOG"\r\nattention = ["Queue", "queue"]\r\n'
    assert expand(Spec.read(written(text, start="")))[0] == clean


def test_each_design_comes_once_with_the_settings_that_apply_to_it(written):
    text = """machines = ["crossbar:4", "torus:2x2", "full"]
        arrays = ["analog", "digital"]
        attention = ["queue", "rolling"]
        [fabric]
        converters = [1, 2]
        [devices]
        opamp_offset = [0.0, 0.01]
    """
    entries, skipped = expand(Spec.read(written(text, start='problems = "cubic16.txt"\n')))
    found = [
        tuple(x.settings.get(name) for name in ("machine", "array", "converters", "opamp_offset"))
        for x in entries
    ]
    assert found == [
        *(("crossbar:4", "analog", count, offset) for count in (1, 2) for offset in (0, 0.01)),
        ("crossbar:4", "digital", None, None),
        ("full", "analog", None, 0),
        ("full", "analog", None, 0.01),
    ]
    reasons = "\n".join(skipped)
    assert "no Verilog for 'rolling'" in reasons and "needs a mesh" in reasons


def test_a_skipped_streaming_machine_is_called_digital(written):
    text = 'machines = ["lattice:4", "full"]\ncells = ["sky130", "opamp"]'
    _, skipped = expand(Spec.read(written(text, start='problems = "cubic16.txt"\n')))
    assert [x.partition(": ")[0] for x in skipped] == ["digital lattice:4", "sky130 full"]


def test_a_machine_holds_every_problem_and_spends_its_bits_on_their_weights(written, examples):
    names = [str(examples / name) for name in ("weighted40.txt", "weighted48.txt")]
    spec = Spec.read(written(f"problems = {names}\nmachines = 'crossbar:4'", start=""))
    (entry,), _ = expand(spec)
    build = entry.candidate.fabric.build
    assert (build.machine.neurons, build.machine.memory_words) == (48, 240)
    jobs = [plan_job(entry.candidate.fabric, case.problem) for case in spec.cases]
    heaviest = max(abs(job.mapping.couplings.data).max() for job in jobs)
    grid = fixed_point(build.machine.words).weight
    assert not saturates(heaviest, grid).any() and saturates(2 * heaviest, grid).any()


def test_the_resource_count_covers_the_netlist_and_the_memory(written):
    (paged, full), _ = expand(Spec.read(written('machines = ["crossbar:4", "full"]', start=PRISM)))
    # A cell has two switches each in its clamp, its loader and its read-out, and one to enable it.
    expected = {"cells": 4, "couplers": 12, "opamps": 4, "switches": 28, "multipliers": 12}
    assert expected.items() <= paged.resources.columns().items()
    links, rows, neurons, ticks = 30 * (4 + 8), 10 * (5 + 4), 10 * (16 + 24 + 10), 256 * (25 + 24)
    assert paged.resources.memory_bits == links + rows + neurons + ticks
    expected = {"cells": 10, "couplers": 30, "opamps": 10, "capacitors": 10, "shapers": 10}
    assert expected.items() <= full.resources.columns().items()


@pytest.mark.parametrize(
    ("text", "unused"),
    [
        ("fabric.clock_mhz = 200\nrun.visits = 5\ntrim = true", ["fabric.clock_mhz"]),
        (
            'arrays = "digital"\ntrim = [false, true]\ndevices.noise = 0.1\nfabric.mesh = "4x4"',
            ["trim", "fabric.mesh", "devices.noise"],
        ),
        ('arrays = ["analog", "digital"]\nfabric.clock_mhz = 200\ndevices.noise = 0.1', []),
        ('arrays = "digital"\ncells = "sky130"', ["cells"]),
    ],
)
def test_a_setting_that_no_design_takes_is_named(written, text, unused):
    spec = Spec.read(written(text))
    assert unused_settings(spec, expand(spec)[0]) == unused


def test_the_table_has_the_width_of_a_weight_wherever_it_comes_from(written, examples):
    text = f"arrays = ['analog', 'digital']\ndevices.file = '{examples / 'chip.toml'}'\n"
    for more, widths in (("", [6, 8]), ("fabric.weight_bits = 3", [3, 3])):
        entries, _ = expand(Spec.read(written(text + more)))
        assert [entry.settings["weight_bits"] for entry in entries] == widths


def test_the_confirmation_takes_a_problem_that_exercises_the_machine(written):
    machines = 'machines = ["crossbar:4", "crossbar:10", "crossbar:32", "full"]'
    spec = Spec.read(written(machines, start='problems = ["prism.txt", "cubic16.txt"]\n'))
    names = [entry.example.name for entry in expand(spec)[0]]
    assert names == ["prism.txt", "cubic16.txt", "cubic16.txt", "cubic16.txt"]


def test_chips_that_share_a_simulation_go_to_one_worker(written):
    spec = Spec.read(written('machines = ["crossbar:4", "full"]\nchips = 11\nseeds = 2', PRISM))
    points = all_points(spec, [entry.candidate for entry in expand(spec)[0]])
    sizes = [[len(batch) for batch in group] for group in batches(points)]
    assert sizes == [[1], *[[1, 1]] * 11, [8, 8], [3, 3]]


def test_every_kind_of_design_keeps_the_keys_that_release_1_stored(written):
    text = """machines = ["crossbar:4", "full"]
        arrays = ["analog", "digital"]
        fabric = {weight_bits = 4, tau_clocks = 100}
        devices.opamp_offset = 0.01
        run.cycles = 4
    """
    spec = Spec.read(written(text, PRISM))
    keys = [next(points_of(spec, entry.candidate)).key[:16] for entry in expand(spec)[0]]
    assert keys == ["55e04766e35e5484", "4e285d16266a6ba1", "734d7fac892beff0"]


NUMBERS = [
    *("chips", "seeds", "lot", "fabric.neurons", "fabric.links", "fabric.clock_mhz"),
    *(f"{table}.{key}" for table in ("run", "energy", "area") for key in TABLES[table]),
    *(f"goal.{key}" for key in ("quality", "yield", "seconds", "joules")),
]


@pytest.mark.parametrize("key", NUMBERS)
def test_every_number_is_bounded(key, written):
    may_be_0 = key == "lot" or key.startswith(("energy", "area"))
    for value in ("nan", "inf", "-1", "1e300", "9" * 400, *["0"] * (not may_be_0)):
        with pytest.raises(InputError, match=r" is \S+; give a"):
            Spec.read(written(f"{key} = {value}"))


@pytest.mark.parametrize("value", ["nan", "-inf", "1e300", "true", "9" * 400, "9" * 5000], ids=len)
def test_a_best_value_is_bounded(value, written):
    text = f'machines = "full"\nproblems = [{{file = "prism.txt", best = {value}}}]'
    with pytest.raises(InputError, match=r"the best value of|5000 digits"):
        Spec.read(written(text, start=""))
