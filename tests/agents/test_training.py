import os
import signal

import jax
import numpy as np
import pandas as pd
import pytest
from chex import assert_trees_all_close, assert_trees_all_equal

import jaxrl_agents as rl
import jaxrl_envs as envs
import probes
from jaxrl_agents.experiments import runner
from jaxrl_agents.training.checkpoints import restore_checkpoint, save_checkpoint
from jaxrl_agents.training.mesh import Layout, choose_layout
from jaxrl_agents.training.program import Setup
from jaxrl_agents.training.trainer import Job, Trainer
from probes import Constant

ENV = envs.make("cartpole", max_steps=30)
OPTIONS = {"steps": 1280, "eval": {"episodes": 5, "points": 4}, "progress": False}


def tiny(algorithm=rl.PPO, **changes):
    return algorithm.preset(ENV, **probes.tiny(algorithm), **changes)


def interrupt_after(monkeypatch, calls):
    advance, made = Trainer.advance, []

    def interrupting(trainer):
        advance(trainer)
        made.append(None)
        if len(made) == calls:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(Trainer, "advance", interrupting)


def test_a_seed_in_a_sweep_matches_that_seed_alone(four_devices):
    """Five seeds do not divide four devices, and the lone seed is split over two."""
    together = rl.train(tiny(), ENV, seeds=5, **OPTIONS)
    alone = rl.train(tiny(), ENV, seeds=[3], env_shards=2, **OPTIONS)
    for table in ("scores", "metrics"):
        ours = getattr(together, table).query("seed == 3").reset_index(drop=True)
        pair = (x.drop(columns="seconds", errors="ignore") for x in (ours, getattr(alone, table)))
        pd.testing.assert_frame_equal(*pair, rtol=1e-3, atol=1e-5)
    assert together.metrics.query("step == 1280")["value_loss"].nunique() == 5
    assert together.scores.query("seed == 0")["step"].tolist() == [0, 320, 640, 960, 1280]


def test_one_trace_serves_a_grid_and_later_floats():
    traces = []

    class Counting(rl.PPO):
        def update(self, state, env, run):
            traces.append(None)
            return super().update(state, env, run)

    def rates(rate, gravity):
        env = ENV.replace(gravity=gravity)
        return rl.train(tiny(Counting, learning_rate=rate), env, **OPTIONS).metrics["kl"].max()

    assert rates(0, 9.8) < 1e-6 < rates(0.01, 5)
    assert len(traces) == 1


@pytest.mark.parametrize(
    ("algorithm", "changes"), [(rl.PPO, {}), (rl.PQN, {"network.memory": "gru"}), (rl.DQN, {})]
)
def test_a_resumed_run_equals_the_unbroken_one(algorithm, changes, tmp_path, monkeypatch):
    agent, options = tiny(algorithm, **changes), {**OPTIONS, "seeds": 5}
    unbroken = rl.train(agent, ENV, out=tmp_path / "a", **options)
    for calls in (2, 3):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_after(patch, calls)
            rl.train(agent, ENV, out=tmp_path / "b", **options)
    assert 0 < pd.read_csv(tmp_path / "b/scores.csv")["step"].max() < 1280
    resumed = rl.train(agent, ENV, out=tmp_path / "b", **options)

    assert (tmp_path / "a/scores.csv").read_bytes() == (tmp_path / "b/scores.csv").read_bytes()
    assert resumed.metrics.drop(columns="seconds").equals(unbroken.metrics.drop(columns="seconds"))
    assert_trees_all_equal(rl.load_policy(tmp_path / "b", seed=4), unbroken.policy(seed=4))

    monkeypatch.setattr(runner, "Trainer", None)
    reopened = rl.train(agent, ENV, out=tmp_path / "b", **options)
    assert reopened.scores.equals(unbroken.scores) and reopened.metrics.equals(resumed.metrics)
    assert_trees_all_equal(reopened.policy(seed=1), unbroken.policy(seed=1))


def test_a_crash_loses_only_the_work_since_the_last_checkpoint(tmp_path, monkeypatch):
    options, advance, starts = {**OPTIONS, "seeds": 5, "out": tmp_path}, Trainer.advance, []

    def crashing(trainer):
        starts.append(trainer.steps)
        if len(starts) == 5:
            raise RuntimeError("power cut")
        advance(trainer)

    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Trainer, "advance", crashing)
    with pytest.raises(RuntimeError):
        rl.train(tiny(), ENV, **options)
    resumed = rl.train(tiny(), ENV, **options)
    assert starts[5] == starts[4] > 0
    assert resumed.scores.equals(rl.train(tiny(), ENV, seeds=5, **OPTIONS).scores)


def test_a_checkpoint_moves_to_another_layout(tmp_path):
    job = Job([Setup(tiny(), ENV, np.uint32(seed)) for seed in range(5)], (1280,), 5, "return")
    first, second = Trainer(job, Layout(3, 1)), Trainer(job, Layout(2, 2))
    first.advance()
    save_checkpoint(first, tmp_path)
    restore_checkpoint(second, tmp_path)
    assert_trees_all_equal(first.export_state(), second.export_state())
    first._train(1), second._train(1)
    assert_trees_all_close(first.export_state(), second.export_state(), rtol=1e-3, atol=1e-5)


class Stride(rl.Agent):
    """A whole algorithm of a user's, which claims a billion steps for each update."""

    def init(self, key, env, run):
        return rl.AgentState(jax.numpy.float32(0), None)

    def update(self, state, env, run):
        return state.replace(shared=state.shared + 1), {"progress": run.progress}

    def steps_per_update(self, env):
        return 10**9

    def policy(self, state, env):
        return envs.controller("random", env)


def test_steps_stay_right_past_2_to_the_31(tmp_path):
    rl.train(Stride(), Constant(), steps=10**12, eval={"points": 2}, out=tmp_path, progress=False)
    metrics = pd.read_csv(tmp_path / "metrics.csv")
    assert metrics["step"].tolist() == [5 * 10**11, 10**12]
    assert metrics["progress"].tolist() == pytest.approx([0.2495, 0.7495])


def test_a_run_starts_from_a_policy():
    trained = rl.train(tiny(), ENV, seeds=5, **OPTIONS).policy(seed=2)
    frozen = rl.train(tiny(learning_rate=0), ENV, init=trained, **OPTIONS).policy()
    assert_trees_all_equal(frozen.params, trained.params)
    with pytest.raises(envs.InputError, match="Cannot start from ActorCritic"):
        rl.train(tiny(rl.PQN), ENV, init=trained, **OPTIONS)
    with pytest.raises(envs.InputError, match=r"observations Box\[4\].*Acrobot.*Box\[6\]"):
        rl.evaluate(trained, envs.make("acrobot"))


@pytest.mark.parametrize(
    ("runs", "devices", "expected"),
    [
        (1, 1, (1, 1)),
        (1, 2, (1, 2)),
        (5, 2, (2, 1)),
        (2, 8, (2, 4)),
        (5, 4, (3, 1)),
        (1, 3, (1, 2)),
    ],
)
def test_layouts_use_the_devices(runs, devices, expected):
    assert choose_layout(runs, devices, lambda shards: 16 % shards == 0) == Layout(*expected)


def test_a_game_is_scored_from_both_seats():
    env = envs.make("tic_tac_toe")
    played = rl.evaluate(envs.controller("random", env), env, episodes=20_000)
    # Under random play the first player wins 737 of 1260 games, and the second 363.
    assert played["win"][0::2].mean() == pytest.approx(737 / 1260, abs=0.015)
    assert played["win"][1::2].mean() == pytest.approx(363 / 1260, abs=0.015)
    assert (played["return"] == played["win"] - played["loss"]).all()


def test_long_episodes_count_as_much_as_short_ones():
    env = envs.make("cartpole")
    policy = envs.controller("random", env)
    few, many = (rl.evaluate(policy, env, episodes=n)["length"] for n in (10, 3001))
    assert (few == many[:10]).all() and many.max() > 80
