"""The arcade games against the `minatar` package."""

import jax
import minatar
import numpy as np
import pytest
from scipy import stats

import jaxrl_envs as envs
from jaxrl_agents.training.evaluation import play_episodes
from lockstep import KEY


def test_breakout_matches_minatar():
    env = envs.make("breakout", sticky_actions=0)
    peer = minatar.Environment("breakout", sticky_action_prob=0.0)
    peer.seed(0)
    moves, rng = peer.minimal_action_set(), np.random.default_rng(0)
    step, observe = jax.jit(env.step), jax.jit(env.observe)
    starts = [jax.jit(env.reset)(jax.random.key(i)) for i in range(8)]
    returns, deaths = [], 0
    for episode in range(45):
        peer.reset()
        state = next(s for s in starts if (observe(s) == peer.state()).all())
        total, mistakes = 0, (1.0, 0.05, 0.002)[episode % 3]
        for _ in range(1000):
            # Follow the ball, aiming now under it and now ahead of it.
            now = jax.device_get(state)
            aim = np.clip(now.x + now.dx * (now.y < 8 or rng.random() < 0.5), 0, 9)
            action = (0, 2, 1)[np.sign(aim - now.paddle)]
            action = rng.integers(3) if rng.random() < mistakes else action
            state, outcome = step(KEY, state, np.int32(action))
            reward, terminated = peer.act(moves[action])
            assert (np.asarray(observe(state)) == peer.state()).all()
            assert (float(outcome.reward), bool(outcome.terminated)) == (reward, terminated)
            total += reward
            if terminated:
                deaths += 1
                break
        returns.append(total)
    assert max(returns) > 30, "the wall must have been rebuilt"
    assert deaths >= 15


class Recorded:
    """A source of random numbers for MinAtar that keeps the uniform ones behind them."""

    def __init__(self):
        self.rng, self.drawn = np.random.default_rng(0), []

    def rand(self, size=None):
        numbers = (self.rng.integers(1680, size=size) + 0.5) / 1680
        self.drawn += np.ravel(numbers).tolist()
        return numbers

    def randint(self, low, high=None, size=None):
        low, high = (0, low) if high is None else (low, high)
        return np.int64(low + self.rand(size) * (high - low))

    def choice(self, options, size=None):
        return np.array(options)[self.randint(len(options), size=size)]


def lane_draws(obs):
    """The numbers that give Freeway's cars the speeds and directions in `obs`."""
    trail = obs[..., 2:].any(-1).argmax(1)
    rightward, period = (trail + 1) % 10 == obs[..., 1].argmax(1), obs[..., 2:].any(1).argmax(1)
    return (np.where(rightward, 5 + period, 4 - period) + 0.5) / 10


def seaquest_move(obs, rng):
    """Mostly toward a diver, or to the surface with enough of them."""
    (y, x), divers = np.argwhere(obs[..., 0])[0], np.argwhere(obs[..., 9])
    if rng.random() < 0.4 or not len(divers):
        return rng.choice([1, 2, 3, 4, 4, 5, 5, 5])
    if obs[..., 8].sum() >= (6 if obs[..., 7].sum() > 3 else 1) and y:
        return 2
    down, right = np.sign(divers[abs(divers - (y, x)).sum(1).argmin()] - (y, x))
    return (0, 4, 2)[down] or (0, 3, 1)[right]


@pytest.mark.parametrize(
    ("name", "frames", "ramping"),
    [
        ("asterix", 5000, True),
        ("asterix", 1500, False),
        ("freeway", 2500, True),
        ("space_invaders", 8000, True),
        ("space_invaders", 2000, False),
        ("seaquest", 20_000, True),
        ("seaquest", 2000, False),
    ],
)
def test_every_frame_matches_minatar_given_its_random_numbers(name, frames, ramping):
    """The player is revived at every death, so that all levels of difficulty are reached."""
    env = envs.make(name, **({} if ramping else {"ramping": False}))
    peer = minatar.Environment(name, sticky_action_prob=0.0, difficulty_ramping=ramping)
    source, rng, moves = Recorded(), np.random.default_rng(1), peer.minimal_action_set()
    peer.env.random = source
    peer.reset()
    state, first, played = env.reset(KEY), peer.state(), []
    if name == "freeway":
        periods = np.int32(lane_draws(first) * 10) - 5
        periods += periods >= 0
        state = state.replace(periods=periods, timers=abs(periods))
    for _ in range(frames):
        action = (
            seaquest_move(peer.state(), rng) if name == "seaquest" else rng.integers(len(moves))
        )
        action = 1 if name == "freeway" and rng.random() < 0.7 else action
        source.drawn, peer.env.terminal = [], False
        reward, over = peer.act(moves[action])
        obs, drawn = peer.state(), source.drawn or [0.0]
        draws = lane_draws(obs) if name == "freeway" else np.resize(drawn, env.draws)
        draws[3:5] = drawn[-2:] if name == "seaquest" else draws[3:5]
        played.append((np.int32(action), np.float32(draws), obs, reward, over))
    actions, draws, *theirs = map(np.array, zip(*played, strict=True))

    def step(state, inputs):
        after, reward, over = env.advance(state, *inputs)
        return after.replace(time=state.time + 1), (env.observe(after), reward, over)

    _, ours = jax.jit(lambda: jax.lax.scan(step, state, (actions, draws)))()
    assert (env.observe(state) == first).all()
    for what, found, wanted in zip(("obs", "reward", "end"), ours, theirs, strict=True):
        differ = np.argwhere(np.asarray(found) != wanted)
        assert not len(differ), f"{what} differs at {differ[:5]}"
    assert theirs[1].sum() > 5 and theirs[2].any() == (name != "freeway")
    top = {"asterix": 9, "space_invaders": 6, "seaquest": 19}.get(name)
    assert top is None or peer.env.difficulty_ramp() == top * ramping


@pytest.mark.parametrize(
    ("name", "episodes"),
    [
        ("asterix", 1000),
        ("breakout", 3000),
        ("freeway", 60),
        ("seaquest", 1500),
        ("space_invaders", 500),
    ],
)
def test_random_play_has_minatars_returns_and_lengths(name, episodes):
    env, peer = envs.make(name), minatar.Environment(name)
    peer.seed(0)
    rng, moves, theirs = np.random.default_rng(0), peer.minimal_action_set(), []
    for _ in range(episodes):
        peer.reset()
        rewards, over = [], False
        while not over:
            reward, over = peer.act(moves[int(rng.random() * len(moves))])
            rewards.append(reward)
        theirs.append((sum(rewards), len(rewards)))
    numbers = np.arange(min(2 * episodes, 1024))
    ours = jax.jit(play_episodes)(envs.controller("random", env), env, KEY, numbers)
    for metric, values in zip(("return", "length"), np.array(theirs).T, strict=True):
        assert stats.ks_2samp(ours[metric], values, method="asymp").pvalue > 1e-3


def test_one_action_in_ten_sticks():
    vector = envs.vectorize(envs.make("breakout"), 20_000)
    state, _ = jax.jit(lambda: vector.step(vector.reset(KEY)[0], np.ones(20_000, int)))()
    assert np.mean(state.env.paddle == 4) == pytest.approx(0.1, abs=0.007)
