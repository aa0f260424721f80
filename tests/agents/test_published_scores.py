"""Real score files, against published values and against rliable."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import jaxrl_agents as rl

SCORES = Path(__file__).parents[3] / "shared/data/scores"
ATARI = SCORES / "atari100k"
HUMAN = {"low": ATARI / "RANDOM.json", "high": ATARI / "HUMAN.json"}
pytestmark = pytest.mark.skipif(not SCORES.exists(), reason="the shared score files are absent")

# Mean, median, IQM, optimality gap, and games at or above human. The means and medians of the first
# three are those of Agarwal et al.'s notebook; IRIS's mean and games are in its paper's abstract.
VALUES = {
    "SPR": (0.615796, 0.395629, 0.336649, 0.577302, 6),
    "CURL_10_evals": (0.261489, 0.092349, 0.112792, 0.767980, 2),
    "SimPLe": (0.331998, 0.134056, 0.129588, 0.728931, 1),
    "IRIS": (1.045907, 0.288800, 0.501155, 0.511664, 10),
    "MuZero": (0.562047, 0.227482, 0.288043, 0.616428, 5),
}
# rliable 1.2.0's intervals, from 50,000 resamples for the aggregates and 2,000 for the pair.
RLIABLE = {
    "SPR": [(0.3257, 0.3479), (0.3623, 0.4175), (0.5974, 0.6355), (0.5704, 0.5843)],
    "IRIS": [(0.4417, 0.5643), (0.2497, 0.4145), (0.9649, 1.128), (0.4914, 0.533)],
    "SimPLe": [(0.0992, 0.1677), (0.0831, 0.1641), (0.2837, 0.3814), (0.6924, 0.7663)],
}
RLIABLE_SPR_OVER_IRIS = (0.389577, 0.3564, 0.4241)


def test_atari_100k_to_six_digits():
    report = rl.compare(*(ATARI / f"{name}.json" for name in VALUES), **HUMAN, resamples=10)
    for name, expected in VALUES.items():
        found = [
            report.aggregates[name][s].value for s in ("mean", "median", "iqm", "optimality_gap")
        ]
        games = sum(runs.mean() >= 1 for runs in report.scores[name].values())
        assert (*np.round(found, 6), games) == expected


def test_intervals_agree_with_rliable():
    report = rl.compare(*(ATARI / f"{name}.json" for name in RLIABLE), **HUMAN)
    for name, intervals in RLIABLE.items():
        for ours, (low, high) in zip(report.aggregates[name].values(), intervals, strict=True):
            assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.03 * (high - low))
    ours, (value, low, high) = report.verdicts[0].probability, RLIABLE_SPR_OVER_IRIS
    assert ours.value == pytest.approx(value, abs=1e-6)
    assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_curves_with_steps_of_their_own():
    path = SCORES / "curves/atari100k-dreamerv3.json.gz"
    runs = [
        r for r in json.loads(gzip.decompress(path.read_bytes())) if r["task"] == "atari_ms_pacman"
    ]
    report = rl.compare(path, **HUMAN, at_step=2e5, last=3, resamples=10)
    raw = np.array([np.mean(np.array(r["ys"])[np.array(r["xs"]) <= 2e5][-3:]) for r in runs])
    low, high = (json.loads(file.read_bytes())["MsPacman"][0] for file in HUMAN.values())
    assert report.scores["dreamerv3"]["atari_ms_pacman"] == pytest.approx(
        (raw - low) / (high - low)
    )
    curve = report.table("sample_efficiency")
    assert curve["Steps"].max() <= 2e5 and curve["IQM"].iloc[0] < 0.05 < curve["IQM"].iloc[-1]


def test_marl_eval_files():
    real = rl.compare(SCORES / "marl_eval/ff_ippo_metrics.json")
    assert real.aggregates["ff_ippo"]["mean"].value == pytest.approx(62.518749)
    mock = rl.compare(SCORES / "marl_eval/mock_data_test.json", score="win_rate", at_step=25_000)
    assert sorted(mock.scores["algo_1"]["task_1"]) == [0.5, 0.8]
