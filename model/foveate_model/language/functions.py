"""The fixed table of elementwise functions. Each has a shaper cell and a derivative."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats


def logcosh(x: Floats) -> Floats:
    return np.logaddexp(x, -x) - float(np.log(2))


@dataclass(frozen=True)
class Function:
    """`derivative` builds an expression from the argument's and the value's."""

    numpy: Callable[[Floats], Floats]
    derivative: Callable[[Any, Any], Any]


FUNCTIONS = {
    "tanh": Function(np.tanh, lambda x, y: 1 - y * y),
    "logcosh": Function(logcosh, lambda x, y: x.apply("tanh")),
    "exp": Function(np.exp, lambda x, y: y),
    "log": Function(np.log, lambda x, y: 1 / x),
    "reciprocal": Function(np.reciprocal, lambda x, y: -y * y),
    "sqrt": Function(np.sqrt, lambda x, y: 0.5 / y),
    "sin": Function(np.sin, lambda x, y: x.apply("cos")),
    "cos": Function(np.cos, lambda x, y: -x.apply("sin")),
    "relu": Function(lambda x: np.maximum(x, 0.0), lambda x, y: x.apply("step")),
    "step": Function(lambda x: np.heaviside(x, 0.0), lambda x, y: 0),
}


def no_circuit(what: str) -> InputError:
    return InputError(f"{what} has no circuit; build it from + − * / @ and {', '.join(FUNCTIONS)}")
