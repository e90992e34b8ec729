"""Warnings of weights and biases that round to zero or saturate, with the remedy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foveate_hdl.host.job import Job
from foveate_model.machines.words import MAX_FACTOR_BITS, fixed_point, saturates, weight_range_for


def quantisation_warnings(job: Job) -> Iterator[str]:
    words, numbers, largest = job.build.machine.words, job.numbers, job.mapping.largest_weight
    best = weight_range_for(largest, words.weight_bits)
    better_range = f"give --weight-range {best:g}"
    if job.lost_weights:
        remedies = [better_range] * (best < words.weight_range)
        remedies += ["raise --weight-bits"] * (words.weight_bits < MAX_FACTOR_BITS)
        remedy = ", or ".join(remedies) or "no word holds both them and the largest"
        yield f"{100 * job.lost_weights:.3g} % of the weights round to zero; {remedy}"
    if saturates(largest, numbers.weight):
        widest = fixed_point(replace(words, weight_range=best)).weight
        remedy = "scale the objective down" if saturates(largest, widest) else better_range
        limit = numbers.weight.limit
        yield f"the weights reach {largest:.3g}, and saturate at {limit:.3g}; {remedy}"
    if saturates(bias := np.abs(job.mapping.biases).max(), numbers.state):
        # A digital array's rows are normalised, so their biases ignore the objective's scale.
        is_normalised = job.build.array == "digital" and not job.build.line_phase
        remedy = "scale the objective down"
        if is_normalised:
            remedy = "that matters only where a neuron's links together can outweigh so much"
        yield f"the biases reach {bias:.3g}, and saturate at {numbers.state.limit:.3g}; {remedy}"
