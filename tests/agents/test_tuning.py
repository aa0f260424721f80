import itertools

import pandas as pd
import pytest

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.experiments import tuning
from jaxrl_agents.experiments.parsing import parse_experiment
from jaxrl_agents.experiments.result import Result
from jaxrl_agents.experiments.runner import Trainer
from probes import TINY


def experiment(grid=None, **changes):
    grid = grid or {"learning_rate": [0, "3e-2"]}
    return {
        "steps": 1280,
        "seeds": 2,
        "tune": {"seeds": 3},
        "eval": {"episodes": 16, "points": 2},
        "envs": {"bandit": {"env": "probes.Bandit"}},
        "algorithms": {"ppo": {**TINY, "greedy": False, "grid": grid}},
        **changes,
    }


def test_only_the_winner_sees_the_reported_seeds(tmp_path, monkeypatch):
    document = experiment()
    result = rl.sweep(document, out=tmp_path, progress=False)
    tried = pd.read_csv(tmp_path / "tuning/scores.csv")
    assert tried.groupby("algorithm")["seed"].nunique().tolist() == [3, 3]
    assert set(result.scores["seed"]) == {0, 1} and not {0, 1} & set(tried["seed"])
    assert set(result.scores["algorithm"]) == {"ppo"} and result.scores["score"].iloc[-1] > 0.5

    report = rl.compare(tmp_path)
    row = ["bandit", "ppo", "learning_rate=0.03 (edge)", 2, 3, 2 * 3 * 1280]
    assert report.table("tuning").to_numpy().tolist() == [row]
    assert "learning_rate=0.03 for ppo on bandit" in report.warnings[-1]
    assert "(edge)" in (tmp_path / "report.html").read_text()
    assert "ran on the reported seeds" in rl.compare(tmp_path / "tuning").warnings[-1]

    monkeypatch.delattr(Trainer, "__init__")  # Nothing is left to train.
    for same in (document, tmp_path / "experiment.yaml"):
        again = rl.sweep(same, out=tmp_path, progress=False)
        pd.testing.assert_frame_equal(again.scores, result.scores)
    with pytest.raises(envs.InputError, match="different experiment: seeds"):
        rl.sweep({**document, "tune": {"seeds": 4}}, out=tmp_path)
    with pytest.raises(envs.InputError, match="without `tune`"):
        rl.sweep(document, out=tmp_path / "tuning")


def test_each_task_gets_its_own_choice():
    curves = {  # Two scores for each of the three grid points.
        "inside": [(0, 1), (0, 3), (9, 2)],
        "solved sooner": [(0, 5), (1, 5), (4, 5)],
        "at a bound": [(0, 2), (0, 1), (0, float("nan"))],
    }
    document = experiment(
        {"entropy_weight": [0, 0.1, 1]}, envs={t: {"env": "cartpole"} for t in curves}
    )
    document["algorithms"]["pqn"] = TINY
    planned = parse_experiment(document)
    cells = tuning.candidates(planned).cells
    rows = [
        {"algorithm": cell.algorithm, "task": cell.task.name, "seed": 9, "step": step, "score": x}
        for cell, curve in zip(cells, itertools.chain(*curves.values()), strict=True)
        for step, x in enumerate(curve)
    ]
    chosen = tuning.winners(planned, Result(rows, [], {}, None, dict)).cells
    assert [cell.algorithm for cell in chosen] == ["ppo", "pqn"] * 3
    assert [cell.agent.entropy_weight for cell in chosen[::2]] == pytest.approx([0.1, 1, 0])
    assert [cell.tuning["edges"] for cell in chosen[::2]] == [[], ["entropy_weight"], []]


def test_tuning_never_plays_held_out_tasks():
    planned = parse_experiment(experiment(envs=["dark_room:trials=2"]))
    played = [
        e.tasks[0].env.split("test").unwrapped.tasks for e in (tuning.candidates(planned), planned)
    ]
    assert played == ["train", "test"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tune": {"seeds": [1, 7]}}, "seeds of its own, but 1 would"),
        ({"tune": {"seed": 3}}, "Did you mean 'seeds'"),
        ({"tune": 3}, "as in {seeds: 3}"),
        ({"algorithms": {"ppo": TINY}}, "needs an algorithm with a `grid`"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(envs.InputError, match=message):
        parse_experiment(experiment(**changes))
