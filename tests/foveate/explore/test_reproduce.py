"""The 1987 experiments."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from foveate.explore.reproduction import experiments
from foveate.explore.reproduction.trials import TSP, TourTrial, run_trial, update_costs
from foveate.explore.workers import in_parallel


def figures(record, experiment):
    return {x["name"]: x["value"] for x in record["figures"] if x["experiment"] == experiment}


def test_attention_keeps_its_size_and_quick_rates_thrash():
    """All is decided by 60 τ, so the rest of the run is left out."""
    usual, quick = (run_trial(replace(TSP, rho=rho, duration=60), 0, 0) for rho in (0.5, 2.0))
    assert usual.length is not None
    assert 70 <= usual.attended <= 90
    assert quick.switches > 1.5 * usual.switches


def test_the_command_tabulates_draws_and_reports(cli, tmp_path, monkeypatch):
    def briefly(setting, *more):
        return run_trial(replace(setting, duration=0.3), *more)

    monkeypatch.setattr(experiments, "run_trial", briefly)
    result = cli("reproduce", "--instances", 1, "--workers", 1, "-o", tmp_path)
    record = json.loads((tmp_path / "result.json").read_text())
    assert "4.13 ± 0.199" in result.stdout
    assert figures(record, "20-city TSP")["sum of the 400 rates"] == briefly(TSP, 0, 0).focus
    assert [Image.open(tmp_path / file).format for file in record["files"]] == ["PNG", "PNG"]
    assert cli("report", tmp_path).exit_code == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("4.13 ± 0.199" in page, page.count("<img")) == (True, 2)


def test_seeds_are_pooled_and_the_readings_compared_in_pairs(tmp_path, monkeypatch):
    def invented(setting, seed, instance, keeps_traces):
        """The printed Â fails on seed 4, and the halved one's tours are 10 % longer."""
        length = 4.4 if setting.benefit_share < 1 else None if seed == 4 else 4.0
        return TourTrial(length, 80, 80, 0, (1, 1, 1), None)

    monkeypatch.setattr(experiments, "run_trial", invented)
    result = experiments.reproduce(tmp_path, instances=2, seed=3, seeds=2, workers=1)
    record = json.loads(result.to_json())
    assert figures(record, "20-city TSP")["valid tours with attention, %"] == 50
    changes = figures(record, "What halving Â changes, instance by instance")
    assert [*changes.values()] == pytest.approx([50, 50 / 3**0.5, 10, 0])


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    result = experiments.reproduce(tmp_path_factory.mktemp("pooled"), instances=60, seeds=3)
    return json.loads(result.to_json())


@pytest.mark.slow
@pytest.mark.xdist_group("pooled")
@pytest.mark.xfail(strict=True, reason="the target is missed, as docs/papers.md says")
def test_attention_lengthens_the_tours_by_at_most_six_percent(record):
    assert figures(record, "20-city TSP")["lengthening by attention, %"] <= 6


@pytest.mark.slow
@pytest.mark.xdist_group("pooled")
def test_attention_costs_little_over_many_instances(record):
    crossings = [x["value"] for x in record["figures"] if "crossings" in x["name"]]
    assert crossings == sorted(crossings, reverse=True)
    found = figures(record, "20-city TSP")
    assert found["valid tours without attention, %"] >= 70
    assert found["valid tours with attention, %"] >= 70
    assert 70 <= found["rates that end above 0.9"] <= 90


def test_the_cost_of_equation_11():
    times, rates = np.linspace(0, 100, 20_001), np.array([0.5, 0.1])
    z = np.stack([np.sin(times / 5), times / 50 - 1], axis=1)
    v = (1 + np.tanh(z)) / 2
    curvature = np.gradient(np.gradient(v, times, axis=0), times, axis=0)
    urgency = np.sqrt(np.abs(curvature) / (v * (1 - v)))
    expected = [0.6 * (urgency / rates).max(axis=1), 2 * urgency.max(axis=1), urgency.sum(axis=1)]
    found = update_costs(times, z, np.broadcast_to(rates, z.shape))
    np.testing.assert_allclose(found, np.mean(expected, axis=1), rtol=1e-3)


def test_workers_keep_the_order():
    assert list(in_parallel(pow, [(k, 2) for k in range(5)], workers=2)) == [0, 1, 4, 9, 16]
