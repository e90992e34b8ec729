"""The two classes of PySpice that build a deck's text."""

import warnings

# Python warns of its docstrings wherever the installer has not compiled them, as uv does not.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".*invalid escape sequence")
    from PySpice.Spice.Netlist import Netlist, SubCircuit

__all__ = ["Netlist", "SubCircuit"]
