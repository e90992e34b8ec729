"""A surface and its line process, relaxed in place. Each array is the image row by row."""

from foveate_sim.kernels.functions import exp, interpolate, logistic
from foveate_sim.kernels.lanes import (
    Singles,
    kernel,
    load,
    splat,
    store,
)

_OVER_RELAXATION = 1.5


@kernel
def anneal(
    data: Singles,
    width: int,
    constants: tuple[float, float],
    log_gain: Singles,
    span: tuple[int, int, int],
    surface: Singles,
    links: tuple[Singles, Singles],
) -> None:
    """`links` holds 1 − l towards the pixel below and the pixel to the right; 0 at the border."""
    (stiffness, line_cost), (down, right), size = constants, links, len(data)
    for step in range(span[0], span[1]):
        gain = exp(interpolate(log_gain, (step + 1) / span[2]))
        for row in range(0, size, width):
            for i in range(row, row + width):
                for link, offset, end in ((down, width, size), (right, 1, row + width)):
                    if i + offset < end:
                        rise = load(surface, i + offset) - load(surface, i)
                        store(link, i, logistic(2 * gain * (line_cost - stiffness * rise * rise)))
        for i in range(size):
            pull = total = splat(0.0)
            for link, offset in ((down, width), (right, 1)):
                if i + offset < size:
                    total += load(link, i)
                    pull += load(link, i) * load(surface, i + offset)
                if i >= offset:
                    total += load(link, i - offset)
                    pull += load(link, i - offset) * load(surface, i - offset)
            rest = (load(data, i) + stiffness * pull) / (1 + stiffness * total)
            store(surface, i, load(surface, i) + _OVER_RELAXATION * (rest - load(surface, i)))
