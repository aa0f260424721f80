"""Learning from end to end. Slow tests hold the presets to their published thresholds."""

import pytest

import jaxrl_agents as rl
import jaxrl_envs as envs

pytestmark = pytest.mark.usefixtures("optimized")


def final_iqm(agent, env, **options):
    scores = rl.train(agent, env, eval={"points": 1}, progress=False, **options).scores
    final = scores[scores["step"] == scores["step"].max()]
    return rl.stats.aggregate(final[["score"]])["iqm"].value


@pytest.mark.parametrize(
    ("algorithm", "name", "steps", "threshold"),
    [
        (rl.PPO, "cartpole", 60_000, 400),
        (rl.PPO, "pendulum", 200_000, -400),
        (rl.PPO, "mpe_spread", 150_000, -21),
        (rl.DQN, "cartpole", 100_000, 400),
        (rl.PQN, "cartpole", 300_000, 400),
        (rl.PQN, "tic_tac_toe", 150_000, 0.7),
    ],
)
def test_learns_every_kind(algorithm, name, steps, threshold):
    env = envs.make(name)
    assert final_iqm(algorithm.preset(env), env, steps=steps, env_shards=1) > threshold


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [rl.PPO, rl.PQN])
@pytest.mark.parametrize(("name", "threshold"), [("cartpole", 475), ("acrobot", -100)])
def test_untuned_defaults_learn(algorithm, name, threshold):
    assert final_iqm(algorithm(), envs.make(name), steps=500_000, seeds=4) > threshold


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "threshold"), [("cartpole", 475), ("acrobot", -90), ("pendulum", -200)]
)
def test_presets_reach_their_thresholds(name, threshold):
    env = envs.make(name)
    assert final_iqm(rl.PPO.preset(env), env, seeds=5) >= threshold


def final_metrics(task, **options):
    document = {"envs": [task], "algorithms": ["ppo"]}
    result = rl.sweep(
        document | {"eval": {"points": 1, "episodes": 1000}} | options, progress=False
    )
    return result.metrics.groupby("seed").last()


def test_a_transformer_learns_to_repeat_previous_cards():
    assert final_metrics("repeat_previous", steps=120_000, env_shards=1)["eval_return"].min() >= 0.9


@pytest.mark.slow
def test_a_transformer_remembers_a_cue_and_adapts_to_unseen_goals():
    assert final_metrics("t_maze:corridors=1", seeds=3)["eval_success"].min() >= 0.99
    room = final_metrics("dark_room:trials=5", seeds=3)
    assert (room["eval_trial_5"] >= (2 * room["eval_trial_1"]).clip(8)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "metric", "threshold"),
    [
        ("smax", "win", 0.9),
        ("smax:scenario=2s3z", "win", 0.7),
        ("overcooked", "return", 200),
        ("foraging", "return", 0.9),
    ],
)
def test_ippo_reaches_the_thresholds_for_teams(task, metric, threshold):
    assert final_metrics(task, seeds=3)[f"eval_{metric}"].mean() >= threshold
