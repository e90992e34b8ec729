"""The measurements behind docs/benchmarks.md: `python -m benchmarks [name ...]`.

A benchmark is a module here with a function `measure()` that yields `Figure`s.
"""
