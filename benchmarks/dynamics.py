"""Every dynamics on a dense, a sparse and a lattice graph. It draws build/dynamics.png."""

from collections.abc import Iterator
from statistics import median

from matplotlib.figure import Figure as Plot

from benchmarks.frame import ROOT, Figure, instance, published, solve, solves
from foveate_model.dynamics import QUADRATIC_DYNAMICS, parse_dynamics

GRAPHS = {"dense": "G1", "sparse": "G55", "lattice": "G81"}
NAMES = [x for x in QUADRATIC_DYNAMICS if x != "bifurcation"]
NAMES[2:2] = (f"bifurcation:form={form}" for form in ("ballistic", "discrete"))
TIMES = 0.03, 0.1, 0.3, 1.0
PICTURE = ROOT / "build" / "dynamics.png"
_SEEDS = range(3)


def measure() -> Iterator[Figure]:
    yield from _successes()
    plot = Plot(figsize=(10, 3.9), layout="constrained")
    for axes, (kind, name) in zip(plot.subplots(1, len(GRAPHS)), GRAPHS.items(), strict=True):
        graph, best = instance(f"maxcut/{name}.txt"), published("maxcut/")[f"maxcut/{name}.txt"][1]
        for dynamics, marker in zip(NAMES, "osD^vP*", strict=True):
            solve(graph, dynamics=dynamics, steps=1, replicas=1)  # which compiles its kernel
            runs = [solves(graph, _SEEDS, dynamics=dynamics, time=time) for time in TIMES]
            cuts = [median(x.value or 0 for x in own) for own in runs]
            seconds = [median(x.seconds for x in own) for own in runs]
            axes.plot(seconds, [best - cut for cut in cuts], marker=marker, label=dynamics)
            measured = ", ".join(f"{x:g} in {t:g} s" for x, t in zip(cuts, TIMES, strict=True))
            yield Figure(f"{name}, {dynamics}", measured, f"best known {best:g}")
        axes.set_yscale("symlog", linthresh=2)
        axes.set(xscale="log", xlabel="seconds on one core", title=f"{kind}: {name}")
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.3))
        axes.grid(alpha=0.25)
    plot.axes[0].set_ylabel("short of the best known cut")
    plot.legend(*plot.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    PICTURE.parent.mkdir(exist_ok=True)
    plot.savefig(PICTURE, dpi=100)


def _successes() -> Iterator[Figure]:
    graph, best = instance("maxcut/g05_60.0"), published("maxcut/g05")["maxcut/g05_60.0"][1]
    for name in NAMES:
        shares = {
            stepper: median(
                x.success or 0
                for x in solves(graph, dynamics=name, stepper=stepper, replicas=128, target=best)
            )
            for stepper in parse_dynamics(name).steppers[:2]
        }
        measured = ", ".join(f"{stepper} {share:.0%}" for stepper, share in shares.items())
        yield Figure(f"g05_60.0, {name}", measured, target="10%", met=min(shares.values()) >= 0.1)
