"""An exported array runs by itself, and its ports are the fabric's."""

import csv
import re
import subprocess

import networkx as nx
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import foveate as fv
from foveate_model.machines.array_port import array_port


@pytest.mark.parametrize(
    ("machine", "graph", "slots"),
    [
        ("torus:4x3", nx.grid_2d_graph(3, 4, periodic=True), 4),
        ("crossbar:4", nx.complete_graph(4), 4),
        pytest.param("crossbar:32", nx.complete_graph(32), 32, marks=pytest.mark.slow),
    ],
)
def test_the_test_bench_follows_the_equation_of_motion(machine, graph, slots, tmp_path):
    fv.spice.write_array(machine, tmp_path, converters=2)
    printed = subprocess.run(
        ["ngspice", "-b", "testbench.cir"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    volts = {name: float(x) for name, x in re.findall(r"^([uv]_\d+) += +(\S+)", printed, re.M)}
    u, v = (np.array([volts[f"{x}_{cell}"] for cell in range(len(graph))]) for x in "uv")

    links = nx.to_numpy_array(graph, nodelist=sorted(graph)) / slots
    start = np.linspace(-1, 1, len(graph))
    path = solve_ivp(lambda t, u: links @ np.tanh(2 * u) - 0.25 - u, (0, 2), start, rtol=1e-8)
    assert 2 * u == pytest.approx(path.y[:, -1], abs=5e-3)
    assert v == pytest.approx(np.tanh(2 * path.y[:, -1]), abs=5e-3)


def test_the_ports_are_the_fabrics_pins(cli, tmp_path):
    result = cli("spice", "--machine", "torus:3x2", "--no-run", "--json", "-o", tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {
        *result.record["files"],
        "result.json",
        "provenance.json",
    }
    counts = result.record["components"]
    assert (counts["spin_neuron"], counts["link"], counts["loader"]) == (6, 24, 6)

    netlist = (tmp_path / "array.cir").read_text()
    header, body = netlist.split(f".subckt {result.record['top']}")[1].split("* Cell 0")
    assert not re.search(r"^([VIB]|\.tran)", body, re.M)
    ports = [word for word in header.split() if word != "+" and "=" not in word]
    assert set(ports) <= set(body.split())
    with (tmp_path / "pins.csv").open() as table:
        rows = {row["pin"]: int(row["count"]) for row in csv.DictReader(table)}
    assert list(rows) == [pin.name for pin in array_port(fv.hdl.Design("torus:3x2").build)]
    pins = [re.sub(r"(_\d+)+$", "", port) for port in ports]
    assert rows == {pin: pins.count(pin) for pin in rows} and len(pins) == sum(rows.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "no FILE"),
        ("--no-run", "there is no FILE to solve"),
        ("--machine torus:2x2", "foveate cosim"),
        ("--machine virtual:4 --no-run", "crossbar:4"),
        ("--machine torus:2x2 --no-run --cells sky130", "with `foveate layout`"),
        ("--machine torus:2x2 --no-run --trim", "torus:2x2 takes no --trim"),
        ("{}/prism.txt --converters 2", "full takes no --converters"),
    ],
)
def test_what_cannot_be_written_exits_2(options, message, cli, examples, tmp_path):
    result = cli("spice", *(word.format(examples) for word in options.split()), "-o", tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)
