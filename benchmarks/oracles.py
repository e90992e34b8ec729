"""Exact answers, from methods that share nothing with Foveate's networks."""

import maxflow
import numpy as np

from foveate_model.problems.segmentation import TwoLabel
from foveate_model.support.types import Ints


def graph_cut(instance: TwoLabel) -> Ints:
    """The labels of least energy, as a minimum cut. `instance.score` gives that energy."""
    graph = maxflow.Graph[float]()
    pixels = graph.add_grid_nodes(instance.image.shape)
    right_and_down = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]])
    graph.add_grid_edges(pixels, instance.smoothness, right_and_down, symmetric=True)
    dark, light = ((instance.image - mean) ** 2 for mean in instance.means)
    # A pixel on the sink's side has its link from the source cut, so that link is label 1's cost.
    graph.add_grid_tedges(pixels, light, dark)
    graph.maxflow()
    return np.asarray(graph.get_grid_segments(pixels), dtype=np.int64)
