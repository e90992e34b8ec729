"""The largest problems that are accepted."""

from foveate_model.support.errors import InputError

MAX_VARIABLES = 2**24
MAX_CLAUSES = 2**24  # or terms of a polynomial
MAX_PERMUTATION = 2**12  # a permutation of n items takes n² variables
MAX_MEMORY = 8 * 10**9  # bytes, for one run of the solver


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{size:,} {what} are past the limit of {limit:,}: use a smaller problem")
