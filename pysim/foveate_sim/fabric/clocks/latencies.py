"""The timing of the parts that every machine is made from.

A job's time runs from its start pulse to the first clock on which it no longer looks busy.
"""

from foveate_model.machines.words import index_bits

SKIPPED = 1
"""A step that is not wanted."""
ROW = 5
"""The least for a row: a neuron and then its neighbours."""
EXTERNAL_READ = 8

_BLOCK_RAM_BITS = 11


def step(job: int = 0, *, is_wanted: bool = True) -> int:
    """A clock to start the job, at least three to see whether it is busy, and one to move on."""
    return max(job, 3) + 2 if is_wanted else SKIPPED


def ram_read(depth: int) -> int:
    """Request, block and result, and a clock more for each choice of one bank in four."""
    return 3 + (max(index_bits(depth) - _BLOCK_RAM_BITS, 0) + 1) // 2
