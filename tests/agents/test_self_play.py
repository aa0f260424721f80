"""Self-play with PPO, fixed opponents, and AlphaZero."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close, assert_trees_all_equal

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms.self_play import Past, copies
from jaxrl_agents.experiments.parsing import parse_env
from jaxrl_agents.experiments.policy_file import read_policy, save_policy
from jaxrl_envs.core.timestep import first_timestep
from probes import TINY, FirstLegal, tiny

KEY, RUN = jax.random.key(0), rl.Run()
TIC_TAC_TOE = envs.make("tic_tac_toe")


def first_batch(agent, env, change=lambda learner: learner):
    def run():
        state = agent.init(KEY, env, RUN)
        learner = change(state.shared)
        _, segment = agent._collect(learner, state.per_env, env, RUN)
        return segment, agent._batch(learner, segment, state.per_env.memory, env, RUN)

    return jax.device_get(jax.jit(run)())


@pytest.mark.parametrize("by_role", [True, False])
def test_each_role_has_its_own_baseline(by_role):
    agent = rl.PPO.preset(TIC_TAC_TOE, **{**TINY, "num_envs": 256}, role_baseline=by_role)
    _, batch = first_batch(agent.replace(rollout_steps=32, trace_decay=1.0), TIC_TAC_TOE)
    first, second = (
        batch.advantage[..., 0][batch.inputs.active[..., seat] & (batch.acted[..., 0] > 0)]
        for seat in (0, 1)
    )
    if by_role:
        moments = [first.mean(), second.mean(), first.std(), second.std()]
        assert moments == pytest.approx([0, 0, 1, 1], abs=1e-3)
    else:
        assert first.mean() > 0.1 > -0.1 > second.mean()


def test_the_pool_plays_one_seat_of_its_share_of_games_and_is_not_learned_from():
    changes = {"num_envs": 512, "rollout_steps": 4, "pool_size": 2, "pool_share": 0.25}
    agent = rl.PPO.preset(TIC_TAC_TOE, **{**TINY, **changes})

    def mark(learner):
        """The two opponents want the lowest and the highest cell."""
        bias = 1e3 * jnp.stack([-jnp.arange(9.0), jnp.arange(9.0)])
        params = jax.tree.map(
            lambda x: bias if x.shape == bias.shape else x, learner.past.pool.params
        )
        pool = learner.past.pool.replace(params=params)
        return learner.replace(past=learner.past.replace(pool=pool))

    segment, batch = first_batch(agent, TIC_TAC_TOE, mark)
    own, legal = segment.choice.own[..., 0], segment.inputs.action_mask[:, :, 0]
    wanted = np.where(np.arange(512) % 2, 8 - legal[..., ::-1].argmax(-1), legal.argmax(-1))
    assert (batch.action[..., 0] == wanted)[~own].all()
    assert (batch.action[..., 0] == wanted)[own].mean() < 0.2
    assert (own[:2] == own[2:]).all() and (own[0] | own[1]).all()
    assert (~own).mean(1) == pytest.approx([0.125] * 4, abs=0.04)
    assert not batch.valued[~own].any() and batch.acted[:3][own[:3]].all()


def test_the_pool_keeps_the_latest_policies_and_the_average_trails():
    policy = rl.PPO.preset(TIC_TAC_TOE, **TINY).init(KEY, TIC_TAC_TOE, RUN).shared.policy
    past = Past(0.0, copies(policy.replace(params=jnp.float32(0)), 3))
    for update in range(1, 10):
        past = past.add(policy.replace(params=jnp.float32(update)), update, 2, 2)
    assert sorted(past.pool.params.tolist()) == [4, 6, 8]
    assert past.average == pytest.approx(8 + 0.5**9)


def lines_lost(policy, seat):
    """Every reply to the policy's moves: the number of games that it loses, and of all."""
    env = TIC_TAC_TOE

    @jax.jit
    @jax.vmap
    def expand(state):
        timestep = first_timestep(env, state)
        decision, _ = policy.act(KEY, policy.initial_memory(timestep), timestep, state)
        tried = jnp.where(
            state.player == seat, jnp.arange(9) == decision.action, timestep.action_mask
        )
        return tried, jax.vmap(env.step, (None, None, 0))(KEY, state, jnp.arange(9))

    states, count, results = jax.tree.map(lambda x: np.full(1024, x), env.reset(KEY)), 1, []
    while count:
        tried, (children, outcome) = jax.device_get(expand(states))
        tried = tried & (np.arange(1024) < count)[:, None]
        results += outcome.reward[tried & outcome.terminated, seat].tolist()
        going = tried & ~outcome.terminated
        states, count = (
            jax.tree.map(lambda x, g=going: np.resize(x[g], 1024), children),
            going.sum(),
        )
    return results.count(-1), len(results)


@pytest.mark.slow
@pytest.mark.usefixtures("optimized")
def test_the_greedy_tic_tac_toe_policy_loses_no_line():
    options = {"eval": {"points": 1}, "progress": False, "env_shards": 1}
    policy = rl.train(rl.PPO.preset(TIC_TAC_TOE), TIC_TAC_TOE, **options).policy()
    for seat in (0, 1):
        lost, played = lines_lost(policy, seat)
        assert lost == 0 and played > 50
    assert lines_lost(FirstLegal(), 1)[0] > 0


@pytest.mark.usefixtures("optimized")
@pytest.mark.parametrize("seeds", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_kuhn_poker_nears_its_equilibrium(seeds):
    env = envs.make("kuhn_poker")
    options = {"seeds": seeds, "eval": {"points": 1}, "progress": False, "env_shards": 1}
    result = rl.train(rl.PPO.preset(env), env, **options)
    assert max(rl.exploitability(result.policy(seed=s), env) for s in range(seeds)) <= 0.02


@pytest.mark.parametrize("name", ["tic_tac_toe", "leduc_poker"])
def test_a_fixed_opponent_gives_the_scores_of_the_game(name):
    game, means = envs.make(name), []
    random = envs.controller("random", game)
    versus = envs.wrappers.Versus(game, random)
    envs.testing.check_env(versus)
    for env in (game, versus):
        played = rl.evaluate(FirstLegal(), env, episodes=8192)
        means.append([played[metric].mean() for metric in ("return", "win", "loss")])
    assert means[0] == pytest.approx(means[1], abs=0.06 if name == "leduc_poker" else 0.04)


def test_an_opponents_moves_come_between_the_agents():
    env = envs.wrappers.Versus(TIC_TAC_TOE, FirstLegal(), seat=1)
    step, state = jax.jit(env.step), env.reset(KEY)
    assert env.observe(state)[0, 0].tolist() == [False, True]
    state, outcome = step(KEY, state, 4)
    assert env.observe(state)[..., 1].sum() == 2 and not outcome.terminated
    _, outcome = step(KEY, state, 8)
    assert outcome.terminated and outcome.reward == -1 and outcome.info["loss"]


def test_a_run_against_a_saved_opponent_is_recorded_and_plays_the_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = rl.PPO.preset(TIC_TAC_TOE, **TINY).init(KEY, TIC_TAC_TOE, RUN).shared.policy
    run = {"algorithm": "ppo", "task": "tic_tac_toe", "seed": 0, "step": 0}
    save_policy(policy, tmp_path / "old.npz", run)
    document = {"envs": ["tic_tac_toe:opponent=old.npz:algorithm=ppo,seed=0,seat=1"], "steps": 128}
    document |= {"algorithms": {"dqn": tiny(rl.DQN)}, "eval": {"points": 1, "episodes": 4}}
    result = rl.sweep(document, out="run", progress=False)
    assert len(rl.evaluate(result.policy(), TIC_TAC_TOE, episodes=4)["win"]) == 4
    again = rl.sweep("run/experiment.yaml", out="run", progress=False)
    assert again.scores["score"].tolist() == result.scores["score"].tolist()
    for other in (jax.tree.map(lambda x: 2 * x, policy), policy.replace(greedy=False)):
        save_policy(other, tmp_path / "old.npz", run)
        with pytest.raises(envs.InputError, match="opponents"):
            rl.sweep(document, out="run", progress=False)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("cartpole:opponent=random", "Only games have an opponent"),
        ("hex:opponent=random,seat=2", "seat must be below 2"),
        ("hex:seat=1", "needs an opponent"),
        ("hex:opponent=random,seed=1", "takes no options but search"),
        ("hex:opponent=3", "must be a policy"),
        ("hex:opponent=nobody", "Unknown controller"),
    ],
)
def test_a_bad_opponent_is_refused(task, message):
    with pytest.raises(envs.InputError, match=message):
        parse_env(task)


def test_a_search_alone_finds_wins_and_blocks_and_survives_saving(tmp_path):
    env = TIC_TAC_TOE
    agent = rl.AlphaZero.preset(env, **tiny(rl.AlphaZero), play_simulations=300)
    state = jax.jit(agent.init)(KEY, env, RUN)
    blank = state.shared.policy.replace(
        params=jax.tree.map(jnp.zeros_like, state.shared.policy.params)
    )
    policy = agent.policy(state.replace(shared=state.shared.replace(policy=blank)), env)
    save_policy(policy, tmp_path / "policy.npz", {})
    policy = read_policy(tmp_path / "policy.npz")
    assert_trees_all_equal(policy.network, blank)

    def position(moves):
        state = env.reset(KEY)
        for move in moves:
            state, _ = env.step(KEY, state, move)
        return state

    # A win for each player, and a block for each.
    lines = {(3, 0, 4, 1): 5, (0, 6, 1, 7, 5): 8, (0, 2, 7, 5): 8, (6, 4, 7): 8}
    states = jax.tree.map(lambda *x: jnp.stack(x), *map(position, lines))
    action, _, value = jax.jit(type(policy).search)(policy, states, jnp.zeros((4, 9)))
    assert action.tolist() == list(lines.values()) and (value[:2] > 0.95).all()


@pytest.mark.usefixtures("optimized")
def test_alphazero_teaches_its_network_tic_tac_toe():
    agent = rl.AlphaZero.preset(TIC_TAC_TOE, play_simulations=0)
    options = {"eval": {"points": 1, "episodes": 1000}, "progress": False, "env_shards": 1}
    last = rl.train(agent, TIC_TAC_TOE, steps=60_000, **options).metrics.iloc[-1]
    assert last["eval_loss"] < 0.01 and last["eval_win"] > 0.8


def test_alphazero_targets_are_the_result_for_the_mover():
    agent = rl.AlphaZero.preset(TIC_TAC_TOE, **tiny(rl.AlphaZero), trace_decay=1, epsilon=0)
    agent = agent.replace(rollout_steps=9, num_envs=32, buffer_size=1000)

    def run():
        state = agent.init(KEY, TIC_TAC_TOE, RUN)
        _, segment = agent._collect(state.shared, state.per_env.slots, TIC_TAC_TOE, RUN)
        return segment, agent._experience(segment)

    segment, batch = jax.device_get(jax.jit(run)())
    for game, end in enumerate(segment.rewards.terminated[..., 0].argmax(0)):
        results = segment.rewards.reward[end, game][np.arange(end + 1) % 2]
        assert_trees_all_close(batch.target[: end + 1, game, 0], results, atol=1e-5)
    assert (jax.nn.softmax(batch.guide)[~batch.inputs.action_mask] == 0).all()


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("kuhn_poker", {}, "would see what KuhnPoker hides"),
        ("breakout", {}, "needs a game for two"),
        ("hex:trials=2", {}, "cannot be wrapped"),
        ("hex", {"network.memory": "gru"}, "cannot use network.memory"),
        ("hex", {"buffer_size": 10}, "must be at least 2,048"),
    ],
)
def test_alphazero_names_what_it_cannot_do(task, changes, message):
    env = parse_env(task)
    with pytest.raises(envs.InputError, match=message):
        rl.AlphaZero.preset(env, **changes).validate(env)


def test_a_search_refuses_other_rules():
    env, agent = envs.make("go", size=3), rl.AlphaZero()
    state = jax.eval_shape(agent.init, KEY, env, RUN)
    with pytest.raises(envs.InputError, match=r"searches with komi = 7\.5, not 0\.5"):
        agent.policy(state, env).check(envs.make("go", size=3, komi=0.5))
