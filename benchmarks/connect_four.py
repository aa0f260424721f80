"""The strength of Connect Four policies: against OpenSpiel's MCTS, and against perfect play.

The positions are Pascal Pons's test sets: on each line the columns played, and the exact score.
The solver BitBully scores the policy's move, and must agree with every score in the files.
"""

import argparse
from pathlib import Path

import jax
import numpy as np
import pyspiel

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.experiments.policies import find_policies
from jaxrl_envs.core.timestep import first_timestep

ENV, KEY = envs.make("connect_four"), jax.random.key(0)
ROLLOUTS, EXPLORATION = 1000, 2.0


@jax.jit
def choose(policy, histories):
    """The policy's column after each history. The padding, −1, is illegal and changes nothing."""

    def one(history):
        state, _ = jax.lax.scan(
            lambda s, a: (ENV.step(KEY, s, a)[0], None), ENV.reset(KEY), history
        )
        timestep = first_timestep(ENV, state)
        return policy.act(KEY, policy.initial_memory(timestep), timestep, state)[0].action

    return jax.vmap(one)(histories)


def moves(policy, histories):
    padded = np.array([[*history, *[-1] * (42 - len(history))] for history in histories], np.int32)
    return np.asarray(choose(policy, padded)).tolist()


def match(policy, games, seed):
    """The policy's returns, and how many games differ. OpenSpiel referees, and seats alternate."""
    game, returns, played = pyspiel.load_game("connect_four"), [], set()
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=seed)
    bot = pyspiel.MCTSBot(game, evaluator, EXPLORATION, ROLLOUTS, 1000, True, seed, False)
    for seat in (0, 1):
        states = [game.new_initial_state() for _ in range(games // 2)]
        for ply in range(42):
            ours = moves(policy, [s.history() for s in states]) if ply % 2 == seat else None
            for i, state in enumerate(states):
                if not state.is_terminal():
                    state.apply_action(ours[i] if ours else bot.step(state))
        returns += [state.returns()[seat] for state in states]
        played |= {tuple(state.history()) for state in states}
    return np.array(returns), len(played)


def best_moves(policies, path):
    """For each policy, the shares of moves that keep the exact score, and that keep its sign."""
    import bitbully

    lines = [line.split() for line in path.read_text(encoding="ascii").splitlines()]
    histories, solver = [[int(c) - 1 for c in played] for played, _ in lines], bitbully.BitBully()
    chosen, kept = np.array([moves(policy, histories) for policy in policies]).T.tolist(), []
    for history, (_, score), columns in zip(histories, lines, chosen, strict=True):
        board, score = bitbully.Board(history), int(score)
        assert solver.mtdf(board, score) == score
        after = {column: solver.score_move(board, column, score) for column in set(columns)}
        kept.append([(after[c] == score, np.sign(after[c]) == np.sign(score)) for c in columns])
    return np.mean(kept, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="+", metavar="POLICY")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--positions", type=Path, nargs="*", default=[], metavar="FILE")
    options = parser.parse_args()
    found = [find_policies(p, ENV, "connect_four", every_seed=False) for p in options.policies]
    policies = [entry.policy for (entry,) in found]
    for name, policy in zip(options.policies, policies, strict=True) if options.games else ():
        returns, different = match(policy, options.games, options.seed)
        (score,) = rl.stats.ratings({(name, "mcts"): (returns + 1) / 2}).pairs.values()
        counts = ", ".join(str((returns == result).sum()) for result in (1, 0, -1))
        print(
            f"{name}: wins, draws and losses {counts}; score {score}; {different} differ",
            flush=True,
        )
    for path in options.positions:
        shares = " | ".join(f"{a:.1%} / {b:.1%}" for a, b in best_moves(policies, path))
        print(f"| {path.name} | {shares} |", flush=True)
