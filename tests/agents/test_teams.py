"""The learners for several agents, entities that actions point at, and cross-play."""

import itertools
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_tree_all_finite, assert_trees_all_close

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms.learner import _matrices
from jaxrl_agents.experiments.policy_file import read_policy, save_policy
from jaxrl_agents.networks.mixers import Hypernetwork
from jaxrl_envs.core.timestep import first_timestep
from jaxrl_envs.spaces import Discrete
from probes import TINY, Casualties
from updates import RatioProbe, run_updates, scale_weights

KEY = jax.random.key(0)
BLOCKS = {"set_size": 8, "attention_heads": 2, "expansion": 1, "memory_size": 8, "memory_layers": 1}


class Matrix(envs.MultiAgentEnv):
    """Two agents who see nothing choose a row and a column, once."""

    payoff: tuple = envs.setting(((0, 1), (1, 8)), "By row and column.")
    observation_space, action_space, max_steps, num_agents = Discrete(1), Discrete(2), 1, 2
    cheap_reset = True

    def reset(self, key):
        return jnp.int32(0)

    def step(self, key, state, action):
        reward = jnp.full(2, jnp.float32(self.payoff)[*action])
        return state, envs.Outcome(reward, jnp.array(True), jnp.array(False))

    def observe(self, state):
        return jnp.zeros(2, jnp.int32)


class TwoSteps(Matrix):
    """The game of Rashid et al. (2018): agent 0 picks a sure 7, or the matrix with its 8."""

    observation_space, max_steps = Discrete(3), 2

    def step(self, key, state, action):
        reward = jnp.select([state == 1, state == 2], [7.0, jnp.float32(self.payoff)[*action]])
        after = jnp.where(state == 0, 1 + action[0], state)
        return after, envs.Outcome(jnp.full(2, reward), state > 0, jnp.array(False))

    def observe(self, state):
        return jnp.full(2, state)


class Secret(Matrix):
    """Pays a bit that only the global state shows."""

    def reset(self, key):
        return jnp.float32(jax.random.bernoulli(key))

    def step(self, key, state, action):
        return state, envs.Outcome(jnp.full(2, state), jnp.array(True), jnp.array(False))

    def global_state(self, state):
        return state


class Shaped(Matrix):
    """Action 1 earns shaping, and action 0 a smaller reward."""

    def step(self, key, state, action):
        ends = jnp.array(True), jnp.array(False)
        return state, envs.Outcome(jnp.float32(action == 0), *ends, shaping=9.0 * action)


def trained(agent, env, updates, change=lambda state: state):
    return agent.policy(run_updates(agent, env, updates, change)[0], env)


def fresh(agent, env):
    state = jax.jit(lambda: scale_weights(3)(agent.init(KEY, env, rl.Run())))()
    return agent.policy(state, env)


def predict(policy, env, state, **changes):
    timestep = first_timestep(env, state)
    memory = policy.initial_memory(timestep)
    inputs = policy.model.inputs(timestep, env.kind, memory)
    return policy.predict(inputs.replace(**changes), memory)[0]


@pytest.mark.parametrize(("algorithm", "value", "score"), [(rl.VDN, 6.5, 7), (rl.QMIX, 8, 8)])
def test_qmix_solves_the_game_that_vdn_cannot_represent(algorithm, value, score):
    """Under uniform play the best sum for the matrix is 6.5 at (1, 1), less than the sure 7."""
    env = TwoSteps()
    agent = algorithm.preset(
        env,
        **{**TINY, "num_envs": 64, "network.hidden": 16},
        network={"agent_id": True},
        epsilon_end=1,
        trace_decay=0,
        discount=1,
        learning_rate=0.01,
        normalize_rewards=False,
    )
    policy = trained(agent, env, 300)
    assert predict(policy, env, jnp.int32(2)).value[0] == pytest.approx(value, abs=0.2)
    assert rl.evaluate(policy, env, episodes=1)["return"] == score


def test_the_teams_value_rises_with_each_living_agents_and_ignores_the_dead():
    state, values = jax.random.normal(KEY, (2, 200, 3))
    active = jnp.broadcast_to(jnp.array([True, False, True]), (200, 3))
    mixer, _ = Hypernetwork(rl.Network()).init_with_output(KEY, state, active)
    slopes = jax.grad(lambda values: mixer(values)[:, 0].sum())(values)
    assert (slopes[:, ::2] > 0).all() and not slopes[:, 1].any()


@pytest.mark.parametrize(("algorithm", "error"), [(rl.PPO, 0.125), (rl.MAPPO, 0)])
def test_only_a_central_critic_knows_the_global_state(algorithm, error):
    agent = algorithm.preset(Secret(), **TINY, learning_rate=0.02, normalize_rewards=False)
    metrics = run_updates(agent, Secret(), 80)[1]
    assert metrics["value_loss"][-10:].mean() == pytest.approx(error, abs=0.01)


@pytest.mark.parametrize(
    ("algorithm", "network", "score"),
    [
        (rl.PPO, {}, 0),
        (rl.PPO, {"weights": "per_agent"}, 1),
        (rl.PQN, {"agent_id": True}, 1),
        (rl.MAT, BLOCKS, 1),
    ],
)
def test_twins_must_be_told_apart_to_differ(algorithm, network, score):
    env = Matrix(payoff=((0, 1), (1, 0)))
    policy = trained(algorithm.preset(env, **TINY, network=network, learning_rate=0.01), env, 100)
    assert rl.evaluate(policy, env, episodes=1)["return"] == score


@pytest.mark.parametrize(("fraction", "score"), [(0.3, 1), (100, 0)])
def test_shaping_fades_and_no_score_counts_it(fraction, score):
    agent = rl.PQN.preset(Shaped(), **TINY, shaping_fraction=fraction, learning_rate=0.03)
    assert rl.evaluate(trained(agent, Shaped(), 100), Shaped(), episodes=1)["return"] == score


class MATProbe(RatioProbe, rl.MAT):
    pass


@pytest.mark.parametrize(
    ("probe", "name", "settings", "network"),
    [
        (RatioProbe, "mpe_tag", {"critic": "central"}, {"memory": "transformer", "window": 3}),
        (RatioProbe, "mpe_speaker_listener", {}, {"weights": "per_agent", "memory": "lstm"}),
        (MATProbe, "mpe_spread", {}, {"set_layers": 2, "memory": "gru"}),
    ],
)
def test_learning_sees_what_acting_did(probe, name, settings, network):
    env, network = envs.make(name, max_steps=11), {**BLOCKS, **network, "last_action": True}
    agent = probe.preset(env, **TINY, **settings, learning_rate=0, network=network)
    _, metrics = run_updates(agent, env, 3, scale_weights(4))
    assert metrics["ratio"].max() < 1e-4 and metrics["value"].max() < 1e-3


def test_mat_draws_from_the_joint_distribution_that_it_scores():
    env, count = Casualties(), 4000
    policy = fresh(rl.MAT.preset(env, **TINY, network=BLOCKS), env)
    policy.params["decoder"]["Readout_0"]["kernel"] *= 30
    timestep, policy = first_timestep(env, env.reset(KEY)), policy.replace(greedy=False)
    act = jax.vmap(lambda key: policy.act(key, policy.initial_memory(timestep), timestep, None))
    drawn = jax.jit(act)(jax.random.split(KEY, count))[0].action
    joint = np.array([(2, *rest) for rest in itertools.product(range(3), repeat=2)])

    def chance(action):
        scored = predict(policy, env, env.reset(KEY), action=action).distribution
        return jnp.exp(scored.log_prob(action).sum())

    chances = jax.jit(jax.vmap(chance))(joint)
    np.testing.assert_allclose((drawn[:, None] == joint).all(-1).mean(0), chances, atol=0.03)
    assert np.linalg.matrix_rank(chances.reshape(3, 3), 1e-3) > 1


@pytest.mark.parametrize("algorithm", [rl.MAT, rl.QMIX, rl.MAPPO])
def test_a_team_with_casualties_learns_saves_and_lowers(algorithm, tmp_path):
    env, network = Casualties(), {**BLOCKS, "agent_id": True}
    agent = algorithm.preset(env, **TINY, network=network, learning_rate=0.03)
    state, metrics = run_updates(agent, env, 60)
    assert_tree_all_finite((metrics, state.shared.policy.params))
    save_policy(agent.policy(state, env), tmp_path / "policy.npz", {})
    assert envs.rollout(env, read_policy(tmp_path / "policy.npz"), KEY).reward.mean() == 1
    with jax.debug_key_reuse(True):
        update = jax.jit(lambda state: agent.update(state, env, rl.Run())[1])
        assert jax.export.export(update, platforms=["tpu", "cuda"])(state).mlir_module_serialized


def test_each_team_has_its_own_weights():
    env = envs.make("mpe_tag")
    policy = fresh(rl.PPO.preset(env, **TINY), env)
    logits = predict(policy, env, env.reset(KEY), obs=jnp.ones((4, 16))).distribution.logits
    assert np.ptp(logits[:3], axis=0).max() < 1e-6 < abs(logits[3] - logits[0]).min()
    with pytest.raises(envs.InputError, match="built for"):
        policy.check(envs.make("mpe_tag", num_predators=4))


def test_teammates_read_their_numbers_and_keep_to_their_teams_weights():
    env = envs.make("mpe_tag", entities=True, num_obstacles=0)
    agent = rl.PPO.preset(
        env, **TINY, muon=True, network={**BLOCKS, "agent_id": True, "set_size": 16}
    )
    policy, state = trained(agent, env, 1), env.reset(KEY)
    logits = predict(policy, env, state.replace(position=0 * state.position)).distribution.logits
    assert abs(logits[0] - logits[1]).max() > 1e-5
    assert {
        axes.reduction_axis
        for axes in jax.tree.leaves(
            _matrices(policy.params), is_leaf=lambda x: isinstance(x, tuple)
        )
    } == {1}
    with pytest.raises(envs.InputError, match=r"weights \(0, 0, 0, 1\)"):
        policy.check(env.replace(num_predators=2, num_prey=2))


@pytest.mark.parametrize("algorithm", [rl.MAPPO, rl.QMIX])
def test_a_policy_from_3m_plays_8m_and_points_wherever_an_enemy_is_listed(algorithm, tmp_path):
    small, large = (envs.make("smax", scenario=name, entities=True) for name in ("3m", "8m"))
    policy = fresh(algorithm.preset(small, **TINY, network={**BLOCKS, "encoder": "auto"}), small)
    save_policy(policy, tmp_path / "policy.npz", {})
    policy = read_policy(tmp_path / "policy.npz")
    policy.check(large)
    state = jax.jit(large.reset)(KEY)
    state = state.replace(position=16 + (state.position - 16) / 4)
    order = np.r_[:8, 8 + np.random.default_rng(0).permutation(8)]
    logits = jax.jit(lambda x: predict(policy, large, x, global_state=None).distribution.logits)
    before, after = logits(state), logits(state.replace(position=state.position[:, order]))
    assert len(np.unique(before[:, 5:])) > 20
    assert_trees_all_close(before[:, np.r_[:5, order[8:] - 3]], after, atol=1e-4)
    with pytest.raises(envs.InputError, match="built for"):
        policy.check(envs.make("smax", scenario="8m"))


class Always(envs.Policy):
    action: int

    def act(self, key, memory, timestep, state):
        return envs.Decision(jnp.full(len(timestep.active), self.action)), memory


def test_cross_play_gives_the_row_the_first_agents():
    found = rl.cross_play({"a": Always(0), "b": Always(1)}, Matrix(payoff=((1, 2), (4, 8))))
    assert found.matrix.tolist() == [[1, 2], [4, 8]] and (found.together, found.mixed) == (4.5, 3)


def test_opposing_teams_play_at_random_unless_an_opponent_is_given():
    env, still = envs.make("mpe_tag"), Always(0)
    random = envs.controller("random", env)
    found = rl.cross_play({"still": still, "random": random}, env, episodes=300)
    np.testing.assert_array_equal(
        found.scores[0, 1], rl.evaluate(still, env, episodes=300)["return"]
    )
    assert found.matrix[0, 0] < found.matrix[0, 1] / 2


def test_the_seeds_of_a_run_play_together(jaxrl, tmp_path):
    tiny = " ".join(f"--set {name}={value}" for name, value in TINY.items())
    jaxrl(f"train vdn foraging:size=4,max_steps=9 --steps 640 --seeds 2 {tiny} --out run")
    command = "crossplay foraging:size=4,max_steps=9 run"
    found = json.loads(jaxrl(f"{command} --json --out matrix.png"))
    alone = json.loads(jaxrl("eval run foraging:size=4,max_steps=9 --json"))
    assert found["names"] == ["run:seed=0", "run:seed=1"] and (tmp_path / "matrix.png").exists()
    assert found["together"] == pytest.approx(alone["return"])
    assert "Mixed:" in jaxrl(command)
    assert "Unknown metric 'win'" in jaxrl(f"{command} --score win", 2)
    assert "2 to 100 policies" in jaxrl(f"{command}:seed=0", 2)
    assert "Try an arena" in jaxrl("crossplay hex random", 2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("qmix mpe_tag", "needs a team reward, but Tag has opposing teams"),
        ("pqn cartpole --set mixer=vdn", "CartPole has a single agent"),
        ("vdn foraging:shared_reward=false", "rewards each agent apart"),
        ("mat smax:enemy=agents", "MAT needs a team reward"),
        ("mat smax:entities=true", "cannot point"),
        ("ppo overcooked:layout=##P##/O1.2O/#D#S", "ragged: row 3"),
        ("mat smax --set critic=central", "its own head and critic"),
        ("ppo cartpole --set network.weights=per_agent", "agents that act at once"),
        ("mappo tsp", "central critic"),
        ("ppo smax:scenario=2s4z", "Did you mean '2s3z'"),
    ],
)
def test_a_mismatch_is_refused(command, message, jaxrl):
    assert message in jaxrl(f"train {command}", 2)


def test_a_scenario_may_have_its_own_preset():
    three, eight = (rl.PPO.preset(envs.make("smax", scenario=name)) for name in ("3m", "8m"))
    assert three.entropy_weight > eight.entropy_weight and three.muon and eight.muon
