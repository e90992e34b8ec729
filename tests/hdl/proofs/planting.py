"""Planting a bug in a copy of a component's source."""

import inspect
import sys
from types import ModuleType


def with_bug(component, correct, wrong):
    """The class as it would be if its module said `wrong` in the one place it says `correct`."""
    module = sys.modules[component.__module__]
    source = inspect.getsource(module)
    assert source.count(correct) == 1, f"{module.__name__} must say {correct!r} exactly once"
    copy = ModuleType(module.__name__)
    exec(compile(source.replace(correct, wrong), module.__file__, "exec"), vars(copy))
    return getattr(copy, component.__name__)
