import networkx as nx

import foveate as fv


def test_a_spreading_run_leaves_no_picture_of_an_earlier_run(tmp_path):
    fv.solve(fv.maxcut(nx.path_graph(4)), machine="crossbar:2", visits=4, folder=tmp_path)
    assert (tmp_path / "attention.gif").exists()
    fv.solve(fv.bisection_tree(lambda x: x - 0.3, 0, 1, tolerance=0.1), folder=tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {"result.json", "provenance.json"}
