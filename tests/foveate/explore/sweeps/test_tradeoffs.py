"""The picture of a sweep stays legible, whatever the sweep."""

import math
from itertools import pairwise

from foveate.explore.sweeps.tradeoffs_plot import tradeoffs

GOAL = {"quality": 0.9, "yield": 0.9, "seconds": None}


def designs(*changes):
    usual = {"machine": "crossbar:4", "array": "analog", "cells": 4, "meets_goal": True}
    usual |= {"quality": 1, "yield": 1, "yield_low": 0.5, "yield_high": 1, "tts_seconds": 1}
    usual |= {"dynamics": "hopfield"}
    return [usual | {"design": number} | own for number, own in enumerate(changes, 1)]


def test_many_machines_over_many_decades():
    rows = designs(
        *({"machine": f"crossbar:{n}", "cells": n, "tts_seconds": 0.1**n} for n in range(1, 13))
    )
    figure = tradeoffs(rows, ["machine"], rows[0], GOAL)
    figure.draw_without_rendering()
    labels = [label.get_window_extent() for label in figure.axes[-1].get_yticklabels()]
    assert len(labels) > 3 and not any(a.overlaps(b) for a, b in pairwise(labels))
    (legend,) = figure.legends
    assert len({(x.get_color(), x.get_marker()) for x in legend.legend_handles[:12]}) == 12
    assert legend.get_window_extent().width < figure.bbox.width


def test_only_a_setting_that_varies_on_one_machine_has_a_column():
    torus = {"machine": "torus:2x2", "attention": "rolling", "tts_seconds": math.inf}
    rows = designs(
        *({"bits": bits} | x for bits in (2, 3) for x in (torus, {"attention": "queue"}))
    )
    figure = tradeoffs(rows, ["machine", "attention", "bits"], rows[1], GOAL)
    assert [axes.get_xlabel() for axes in figure.axes[-2:]] == ["cells in the array", "bits"]
    assert len(figure.axes[0].lines[0].get_xdata()) == 1
