"""Record what a spread of seeded runs gives, so that two checkouts can be compared.

    python scripts/record_runs.py FOLDER

It uses only what is public, so it runs on every release. `diff -r` of two such folders shows each
answer, circuit element, line of Verilog and bus access that has changed.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import foveate as fv

EXAMPLES = Path(__file__).parent.parent / "examples"
MEMBRANE = "shapes.png --image-model membrane"
ATTENTION = "three_phase_attention.py:problem"
COMMANDS = (
    "solve prism.txt --seed 3",
    "solve weighted40.txt --stepper circuit --replicas 2",
    "solve knapsack.qubo --maximize",
    "solve cities.tsp",
    "solve layout.dat --seed 1",
    "solve shapes.png",
    f"solve {MEMBRANE}",
    f"solve {ATTENTION}",
    "solve bisection.py:tree",
    "solve weighted48.txt --machine crossbar:8 --visits 300",
    "solve weighted48.txt --machine crossbar:8 --attention blocks --visits 100",
    "solve weighted48.txt --machine crossbar:8 --attention cyclic --stepper circuit --visits 20",
    "solve shapes.png --machine torus:8x8 --visits 200",
    f"solve {MEMBRANE} --machine torus:8x8 --visits 100",
    "solve cities.tsp --machine virtual:35 --attention orthogonal --dwell 5 --visits 6",
    "spice prism.txt --cycles 4",
    "spice knapsack.qubo --cells ideal --cycles 3 --seed 2",
    "spice prism.txt --devices chip.toml --cycles 3 --chip 7 --trim",
    "spice prism.txt --cells sky130 --cycles 2",
    f"spice {ATTENTION} --cycles 1",
    "spice --machine torus:2x2 --no-run",
    "spice --machine crossbar:4 --no-run --devices chip.toml --chip 2",
    "yield prism.txt --devices chip.toml --cycles 6 --chips 32",
    "yield prism.txt --devices chip.toml --machine crossbar:4 --visits 12 --chips 4",
    "verilog --machine torus:4x4 --mesh 16x16",
    "verilog --machine crossbar:4 --array digital --memory external",
    f"verilog {ATTENTION} --machine full --tau-clocks 100",
    "cosim prism.txt --machine crossbar:4 --visits 6 --simulator icarus",
    "cosim prism.txt --machine crossbar:4 --array analog --visits 4 --simulator icarus",
    "cosim prism.txt --machine full --cycles 2 --simulator icarus",
)
LOADS = (("prism.txt", "crossbar:4"), ("shapes.png", "torus:4x4"))
_TEXT = (".v", ".h", ".csv")


def record(command: str) -> Iterator[tuple[str, str]]:
    """The result without its wall time, each deck as a set of elements, and the other text."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [sys.executable, "-c", "from foveate.cli import main; main()", *command.split()]
        done = subprocess.run(
            [*arguments, "--json", "-o", scratch], cwd=EXAMPLES, capture_output=True, timeout=1800
        )
        result: dict[str, Any] = json.loads(done.stdout or "{}")
        result |= {"seconds": None, "folder": None, "status": done.returncode}
        yield "result", "".join(f"{key}: {result[key]}\n" for key in sorted(result))
        for path in sorted(Path(scratch).iterdir()):
            if path.suffix == ".cir":
                lines = path.read_text().replace("\n+", "").splitlines(keepends=True)
                yield path.name, "".join(sorted(x for x in lines if x.strip() and x[0] != "*"))
            elif path.suffix in _TEXT:
                yield path.name, path.read_text()


def bus_trace(file: str, machine: str) -> str:
    """The words that the driver writes to load a problem."""
    problem, writes = fv.read(EXAMPLES / file), []
    with tempfile.TemporaryDirectory() as scratch:
        fv.hdl.write_verilog(machine, scratch, problem=problem)
        header = next(Path(scratch).glob("*.h")).read_text()
    signature = int(re.findall(r"SIGNATURE_VALUE +(0x[0-9a-f]+)", header)[0], 16)

    def write(address: int, word: int) -> None:
        writes.append(f"{address:08x} {word:08x}\n")

    design = fv.hdl.Design(machine, problem=problem)
    fv.hdl.Driver(design, lambda address: 0 if address else signature, write).load(problem, seed=1)
    return "".join(writes)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    for file, machine in LOADS:
        (folder / f"load {file} {machine}").write_text(bus_trace(file, machine))
    for command in COMMANDS:
        for name, text in record(command):
            (folder / f"{command}: {name}").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
