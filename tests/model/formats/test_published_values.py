"""The readers and scorers against the public benchmark files and their published optima."""

import csv

import numpy as np
import pytest
from PIL import Image

from foveate_model.formats.reading import ReadOptions, read_instance
from foveate_model.support.errors import InputError


@pytest.fixture(scope="module")
def optima(data):
    with (data / "optima.csv").open() as file:
        return {row["file"]: (row["sense"], float(row["value"])) for row in csv.DictReader(file)}


def published(data, optima, name):
    """The instance and its optimum. Only a .qubo file needs to be told its sense."""
    sense, value = optima[name]
    maximize = name.endswith(".qubo") and sense == "max"
    return read_instance(data / name, ReadOptions(maximize=maximize)), value


def test_every_file_is_recognised_with_its_published_sense(data, optima):
    for name, (sense, _) in optima.items():
        if name.startswith("colouring/"):
            with pytest.raises(InputError, match="give --colours"):
                published(data, optima, name)
        else:
            assert published(data, optima, name)[0].sense == sense


@pytest.mark.parametrize("name", ["ulysses16", "ulysses22", "bays29", "att48", "eil51", "berlin52"])
def test_optimal_tours(data, optima, name):
    tsp, value = published(data, optima, f"tsplib/{name}.tsp")
    words = (data / f"tsplib/{name}.opt.tour").read_text().split("TOUR_SECTION")[1].split()
    assert tsp.score([int(word) for word in words[: words.index("-1")]]) == value


@pytest.mark.parametrize("name", ["burma14", "gr17"])
def test_optima_that_come_without_a_tour(data, optima, name):
    tsp, value = published(data, optima, f"tsplib/{name}.tsp")
    # Held and Karp: the shortest path from city 0 through each set of the others, by its last city.
    count = tsp.size - 1
    sets = np.arange(2**count)
    best = np.full((2**count, count), np.inf)
    best[1 << np.arange(count), np.arange(count)] = tsp.distances[0, 1:]
    for members in range(2, count + 1):
        layer = sets[np.bitwise_count(sets) == members]
        for last in range(count):
            chosen = layer[layer >> last & 1 == 1]
            best[chosen, last] = (best[chosen ^ 1 << last] + tsp.distances[1:, last + 1]).min(1)
    assert (best[-1] + tsp.distances[1:, 0]).min() == value


@pytest.mark.parametrize("name", ["nug12", "had12", "chr12a"])
def test_optimal_assignments(data, optima, name):
    qap, value = published(data, optima, f"qaplib/{name}.dat")
    _, cost, *permutation = map(int, (data / f"qaplib/{name}.sln").read_text().split())
    assert qap.score(permutation) == cost == value


@pytest.mark.parametrize("name", ["G1", "G81"])
def test_best_known_cuts(data, optima, name):
    graph, value = published(data, optima, f"maxcut/{name}.txt")
    number = int((data / f"maxcut/{name}.solution.hex").read_text(), 16)
    assert graph.score([int(bit) for bit in f"{number:0{graph.size}b}"]) == value


def test_a_tabu_search_reaches_each_qubo_and_biq_mac_optimum_and_no_more(data, optima):
    names = [name for name in optima if name.startswith("qubo/") or name.endswith(".0")]
    assert names
    for name in names:
        problem, value = published(data, optima, name)
        assert problem.score(tabu_search(*problem.spin_glass())) == pytest.approx(value), name


def tabu_search(couplings, fields, starts=32, steps=400):
    couplings, size, lanes = couplings.toarray(), len(fields), np.arange(starts)
    spins = np.random.default_rng(0).choice([-1.0, 1.0], (starts, size))
    local, free_from = spins @ couplings + fields, np.zeros((starts, size))
    lowest, best = np.inf, None
    for step in range(steps):
        flip = np.where(free_from > step, np.inf, -spins * local).argmin(axis=1)
        spins[lanes, flip] *= -1
        local += 2 * spins[lanes, flip, None] * couplings[flip]
        free_from[lanes, flip] = step + min(10, size // 2)
        energies = (spins * (local + fields)).sum(axis=1)
        if energies.min() < lowest:
            lowest, best = energies.min(), spins[energies.argmin()] > 0
    return best


def test_the_three_bqp50_files_are_one_problem(data):
    names = ("bqp50.txt#1", "bqp50_1.qubo", "bqp50-1.sparse")
    orlib, qbsolv, biqmac = (read_instance(data / "qubo" / name).matrix for name in names)
    assert orlib.shape == (50, 50)
    assert np.array_equal(orlib.toarray(), -biqmac.toarray())
    assert np.array_equal((qbsolv + qbsolv.T).toarray(), 2 * orlib.toarray())


@pytest.mark.parametrize(("name", "size", "isolated"), [("G55", 5000, 31), ("G70", 10000, 1354)])
def test_isolated_vertices_are_kept(data, name, size, isolated):
    graph = read_instance(data / f"maxcut/{name}.txt")
    assert graph.size == size
    assert np.count_nonzero(np.diff(graph.weights.indptr) == 0) == isolated


def test_a_third_number_in_the_header_of_g1_changes_nothing(data, read):
    header, rest = (data / "maxcut/G1.txt").read_text().split("\n", 1)
    copy = read("G1", f"{header} 1\n{rest}")
    assert (copy.weights != read_instance(data / "maxcut/G1.txt").weights).nnz == 0


@pytest.mark.parametrize("name", ["tsplib/att48.opt.tour", "qaplib/nug12.sln", "qubo/bqp50.txt"])
def test_files_that_are_not_one_problem_are_refused(data, name):
    with pytest.raises(InputError, match=rf"{name}:\d+: "):
        read_instance(data / name)


def test_photographs_are_scaled_by_their_bit_depth(data):
    path = data / "images/coins.png"
    with Image.open(path) as image:
        assert np.allclose(read_instance(path).image, np.asarray(image) / 255, rtol=0, atol=1e-15)
