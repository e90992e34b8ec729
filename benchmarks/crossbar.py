"""Max-Cut on crossbar:64 in 5000 visits, beside round robin and dwave-hybrid's decomposer."""

from collections.abc import Iterator
from dataclasses import replace

import dimod
import hybrid
import numpy as np
from scipy.sparse import triu

from benchmarks.frame import Figure, instance, median_solve, published, timed
from foveate_model.problems.maxcut import MaxCut
from foveate_model.support.types import Floats

SHARES = {"G1": 0.993, "G11": 0.985, "G14": 0.993, "G22": 0.993}
SIZE, VISITS = 64, 5000
# On the denser graphs the peer takes ten minutes over 5000 subproblems, so both sides get fewer.
COUNTS = {"G1": [500], "G11": [500, VISITS], "G14": [500, VISITS], "G22": [500]}
OTHERS = ("cyclic", "queue:ageing=0", "queue:grow=7", "blocks", "synergy")


def measure() -> Iterator[Figure]:
    best_known = published("maxcut/G")
    for name, share in SHARES.items():
        graph, (_, best) = instance(f"maxcut/{name}.txt"), best_known[f"maxcut/{name}.txt"]
        options = {"machine": f"crossbar:{SIZE}", "visits": VISITS}
        cut, seconds = median_solve(graph, **options)
        measured = f"{cut:g}, {cut / best:.2%} of {best:g}, in {seconds:.2f} s"
        yield Figure(f"{name}, queue", measured, target=f"{share:.1%}", met=cut >= share * best)

        variants = {other: {"attention": other} for other in OTHERS} | {"rate": {"score": "rate"}}
        cuts = {key: median_solve(graph, **options, **how)[0] for key, how in variants.items()}
        shares = ", ".join(f"{key} {value / best:.2%}" for key, value in cuts.items())
        yield Figure(f"{name}, the others", shares)

        counts = COUNTS[name]
        peer_cuts, peer_seconds = timed(_decomposed, graph, counts[-1])
        for count in counts:
            cut, _ = median_solve(graph, **options | {"visits": count})
            peer_cut = peer_cuts[:count].max()
            peer = f"EnergyImpactDecomposer: {peer_cut:g}, {peer_cut / best:.2%}"
            figure = Figure(f"{name}, {count} visits", f"{cut:g}, {cut / best:.2%}", peer)
            if count == counts[-1]:
                peer += f", in {peer_seconds:.0f} s"
                figure = replace(figure, peer=peer, target="ahead", met=cut > peer_cut)
            yield figure


def _decomposed(graph: MaxCut, subproblems: int) -> Floats:
    """The cut after each subproblem, with the default decomposer and simulated annealing."""
    edges = triu(graph.weights)
    model = dimod.BQM.from_numpy_vectors(
        np.zeros(graph.size), (edges.row, edges.col, edges.data), 0.0, dimod.SPIN
    )
    step = (
        hybrid.EnergyImpactDecomposer(size=SIZE)
        | hybrid.SimulatedAnnealingSubproblemSampler(num_reads=1)
        | hybrid.SplatComposer()
    )
    start = np.random.default_rng(0).choice([-1, 1], graph.size)
    state, energies = hybrid.State.from_sample(dict(enumerate(start)), model), []
    for _ in range(subproblems):
        # The sampler would start from the last subproblem's answer, if the state kept it.
        state = hybrid.State(problem=model, samples=state.samples)
        state = step.run(state, executor=hybrid.immediate_executor).result()
        energies.append(state.samples.record.energy[0])
    return (edges.sum() - np.array(energies)) / 2
