"""The model of a macro behind a fabric, against the dither and the clocks of its adapter."""

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate.build.jobs import RunOptions
from foveate.build.prediction import predict
from foveate.verify.arrays.spice_array import CheckedArray
from foveate.verify.cosim.options import ChipOptions
from foveate.verify.cosim.paged.macro_loop import MacroLoop
from foveate.verify.macro.array_model import MacroArrayModel
from foveate_model.machines.macro import STEP_CLOCKS


class ModelledMacro(MacroArrayModel, CheckedArray):
    """The model in ngspice's place. It compares its own dither with that on the pins."""

    def __init__(self, job, chip):
        CheckedArray.__init__(self, tolerance=0)
        self.cells = chip.figures, np.full(job.build.cells, 10e-9), chip.errors()
        MacroArrayModel.__init__(self, job, *self.cells)
        self.dithers = set()

    def _model(self, dwell, dithers):
        rise = next(at for at, pins in self.changes if pins["macro_run"])
        for step, dither in enumerate(dithers):
            _, pins = [x for x in self.changes if x[0] <= rise + step * STEP_CLOCKS][-1]
            assert pins["macro_dither"] == dither % 2 ** len(self.taus)
            self.dithers.add(pins["macro_dither"])
        self.changes.clear()
        return super()._model(dwell, dithers)


class ModelledLoop(MacroLoop):
    def start_circuit(self, folder):
        self.modelled = ModelledMacro(self.job, self._chip)
        return self.modelled

    def circuit_outcome(self):
        return None


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("crossbar:3", {"tau_clocks": 1}),
        pytest.param("crossbar:6", {}, marks=pytest.mark.slow),
        pytest.param("torus:2x2", {"tau_clocks": 1}, marks=pytest.mark.slow),
        pytest.param("torus:3x3", {}, marks=pytest.mark.slow),
    ],
)
@pytest.mark.usefixtures("pdk")
def test_the_model_has_the_adapters_dither_and_nearly_its_clocks(machine, options, tmp_path):
    graph = nx.grid_2d_graph(4, 5) if "torus" in machine else nx.circular_ladder_graph(5)
    signs = np.triu(np.random.default_rng(1).choice([-1, 1], (len(graph),) * 2))
    problem = fv.maxcut(nx.to_numpy_array(graph) * (signs + signs.T))
    run, chip = RunOptions(visits=10, seed=2), ChipOptions("sky130", mismatch=True)
    loop = ModelledLoop(problem, machine, options, run, chip)
    result = loop.execute(tmp_path)
    assert (result.mismatches, len(loop.modelled.dithers) > 2) == (0, True)
    assert result.predicted_clocks == pytest.approx(result.clocks, rel=0.03)
    assert (
        predict(loop.job, MacroArrayModel(loop.job, *loop.modelled.cells)).clocks
        < 0.95 * result.clocks
    )
