"""Attention written as objectives: a second network decides which neurons of the first may move."""

from math import prod
from typing import Literal, get_args

import numpy as np

from foveate_model.language import calculus, graph
from foveate_model.language.expr import DEFAULT_DURATION, Clocked, Expr, clocked, phase
from foveate_model.language.neurons import binary, multiplier, spin
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice, require_count, require_positive
from foveate_model.support.types import Shape

Form = Literal["penalty", "multiplier", "barrier", "effective-barrier"]

_RESTORING_GAIN = 8.0
# With a self-excitation of 1, an input beyond ±½ would leave the wrong number on.
_LARGEST_INPUT = 0.2


def k_winners(
    x: Expr, k: float, form: Form = "penalty", *, strength: float = 1.0, suffix: str = ""
) -> Expr:
    """A term that holds Σx to k, in one of the four forms of Part II, eq. 27.

    Two forms add ascending neurons, σ and λ. A `suffix` to their names tells several apart.
    """
    require_choice("the form", form, get_args(Form))
    e, c = x.sum() - k, require_positive("the strength", strength)
    # σ stands for a function of e, so it must be quicker than all the neurons that it restrains.
    tau = 1 / max(x.size, 10)
    match form:
        case "penalty":
            return c / 2 * e**2
        case "multiplier":
            sigma = multiplier(f"σ{suffix}", tau=tau * c)
            return multiplier(f"λ{suffix}", tau=4.0) * e + c * e * sigma - c / 2 * sigma**2
        case "barrier":
            return c * e.apply("logcosh")
        case "effective-barrier":
            sigma = spin(f"σ{suffix}", gain=1 / c, tau=tau, jitter=0, noisy=False, ascends=True)
            return c * e * sigma


class KwtaNetwork:
    """An analog kWTA ξ, and the neurons χ that restore its outcome to 0s and 1s.

    With `all_start_on`, every χ is on until the first contest, so that all stored scores are stale.
    """

    def __init__(
        self,
        shape: Shape,
        k: int,
        *,
        contest: str = "ξ",
        suffix: str = "",
        all_start_on: bool = False,
    ) -> None:
        self._k, share = k, k / prod(shape)
        # At a lower gain, the neurons that compete for the last place could settle for sharing it.
        gain = 4.0 * (max(k, prod(shape) - k) + 1)
        self._xi = binary(contest + suffix, shape, gain=gain, initial=share, jitter=0, noisy=False)
        start = 0.999 if all_start_on else None
        self.winners = binary(
            f"χ{suffix}", shape, gain=_RESTORING_GAIN, initial=start, jitter=0, noisy=False
        )
        self.reset: Expr = np.arctanh(1 - 2 * share) / gain * self._xi.sum()
        """A term for a later phase, in which ξ forgets the outcome and becomes uniform again."""

    def phases(
        self,
        scores: Expr,
        form: Form = "penalty",
        duration: float = DEFAULT_DURATION,
        meanwhile: Expr | None = None,
    ) -> Clocked:
        """The k lowest scores win. They are told apart best between −1 and 0.

        Other neurons may follow the term `meanwhile` during the contest.
        """
        xi, chi = self._xi, self.winners
        # Each ξ excites itself, so that a small lead grows into a clear one.
        inputs = (xi * _LARGEST_INPUT * (2 * scores.apply("tanh") + 1) + xi * (1 - xi) / 2).sum()
        strength = 1.0 if form in ("penalty", "multiplier") else 1.5
        choose = inputs + k_winners(xi, self._k, form, strength=strength)
        restore = -(chi * (xi.held - 0.5)).sum()
        return clocked(
            phase(choose if meanwhile is None else choose + meanwhile, "choose", duration=duration),
            phase(restore, "restore", duration=3.0, winners=(chi, self._k)),
        )


def scaled_scores(energy: Expr, x: Expr, kind: calculus.ScoreKind, scale: float) -> Expr:
    """The held scores of x, in units of the `scale`."""
    graph.require_free(energy, x, "attention")
    return calculus.score(energy, x, kind).held / require_positive("the score scale", scale)


def relax_phase(energy: Expr, x: Expr, focus: Expr, reset: Expr | int, duration: float) -> Clocked:
    """The phase in which the `focus` of x lowers the energy, and any kWTA follows its `reset`."""
    return phase(energy.subs({x: x.when(focus)}) + reset, "relax", duration=duration)


def three_phase_attention(
    energy: Expr,
    x: Expr,
    k: int,
    *,
    form: Form = "penalty",
    score: calculus.ScoreKind = "rate",
    score_scale: float = 1.0,
    choose_duration: float = DEFAULT_DURATION,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Part II, eq. 65: an analog kWTA ξ chooses k neurons, χ makes that digital, and they relax.

    Scores are squashed into the kWTA's range, which resolves those up to about `score_scale` best.
    """
    scores = scaled_scores(energy, x, score, score_scale)
    kwta = KwtaNetwork(x.shape, require_count(f"the size of the focus on {x}", k, most=x.size - 1))
    return clocked(
        kwta.phases(scores, form, choose_duration),
        relax_phase(energy, x, kwta.winners, kwta.reset, duration),
        energy=energy,
    )


def rate_attention(
    energy: Expr,
    x: Expr,
    a: float,
    *,
    windows: bool = False,
    benefit: float = 500.0,
    cost: float = 0.3,
    contrast: float = 0.5,
    rho: float = 0.5,
    gain: float = 10.0,
    duration: float = DEFAULT_DURATION,
) -> Clocked:
    """Mjolsness 1987, eqs. 3–9: rates r, about `a` of them near 1, set the speed of each neuron.

    `benefit`, `cost`, `contrast` and `gain` are the paper's Â, B̂, Ĉ and ĝ₀. With `windows`, a
    matrix x has r = r_row·r_column, and those few neurons run at full speed (eqs. 15 and 16).
    """
    graph.require_free(energy, x, "attention")
    share = min(require_positive("the size of the focus", a) / max(x.size, 1), 0.5)
    tau = 1 / require_positive("rho", rho)
    if not windows:
        r = binary("r", x.shape, gain=gain, tau=tau, initial=share, jitter=0, noisy=False)
        r = r.at_rate(r)
    elif x.ndim == 2:
        rows, columns = (
            binary(name, length, gain=gain, tau=tau, initial=share**0.5, jitter=0, noisy=False)
            for name, length in zip(("r_row", "r_column"), x.shape, strict=True)
        )
        r = rows.reshape(-1, 1) * columns
    else:
        raise InputError(f"windows need rows and columns, and {x} has shape {x.shape}")
    scores = calculus.score(energy, x)
    focus = (benefit * r * scores - contrast * r**2).sum() + cost / 2 * (r.sum() - a) ** 2
    objective = energy.subs({x: x.at_rate(r)}) + focus
    return clocked(phase(objective, "attend", duration=duration), energy=energy)
