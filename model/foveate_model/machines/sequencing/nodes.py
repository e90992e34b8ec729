"""The nodes that control a deck. The sequencer's ports have the same names.

They hold numbers and no text of the user's, so they are safe and distinct in every language.
"""

GAIN_NODE = "gain"


def clock_node(phase: int) -> str:
    return f"clock{phase}"


def gate_node(phase: int, latch: int) -> str:
    """Both count from 1: a phase's latches in the order of the first neuron that each frees."""
    return f"gate{phase}_{latch}"


def parameter_node(number: int) -> str:
    """The line of a parameter, counted from 1 in the order of first use."""
    return f"parameter{number}"


def settled_node(phase: int) -> str:
    """The output of a self-timed phase's detector."""
    return f"settled{phase}"
