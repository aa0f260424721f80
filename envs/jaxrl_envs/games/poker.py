"""Kuhn and Leduc poker for two, with OpenSpiel's actions and numbers of cards."""

import itertools
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import bit, unpack
from jaxrl_envs.core.canvas import GREEN, INK, ORANGE, Canvas
from jaxrl_envs.core.env import Game, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.trees import select
from jaxrl_envs.games.board import zero_sum
from jaxrl_envs.spaces import Box, Discrete

_FOLD, _CALL, _RAISE = range(3)


class PokerState(struct.PyTreeNode):
    """One hand.

    Attributes:
        cards: player 0's, player 1's and any public card, in four bits each.
        bets: two bits for each turn of each round, for a check or call and for a raise.
        turn: within the round.
        stake, owed: what the mover has put in, and what a call would add.
    """

    cards: Array
    bets: Array
    round: Array
    turn: Array
    stake: Array
    owed: Array

    def card(self, index: Array | int) -> Array:
        return (self.cards >> 4 * index) & 15


class Poker(Game):
    """Limit poker with an ante of 1, a deck of three ranks, and one private card each.

    Player 0 opens every round. An illegal action folds and leaves the state as it was. The
    observation holds all that the mover knows. The metrics `win` and `loss` are per player.
    """

    suits: ClassVar[int]
    max_raises: ClassVar[int]
    raise_sizes: ClassVar[tuple[int, ...]]
    """One for each round. Before a second, a public card is shown."""

    cheap_reset = True

    @property
    def max_steps(self) -> int:
        return len(self.raise_sizes) * self._turns

    @property
    def max_return(self) -> float:
        return 1.0 + self.max_raises * sum(self.raise_sizes)

    @property
    def observation_space(self) -> Box:
        rounds = len(self.raise_sizes)
        return Box(0, 1, (2 + rounds * (3 * self.suits + 2 * self._turns),), "bool")

    def deals(self) -> np.ndarray:
        """Every instance, [deals, cards]. All are equally likely."""
        dealt = itertools.permutations(range(3 * self.suits), 1 + len(self.raise_sizes))
        return np.array(list(dealt), np.int32)

    def generate(self, key: Array) -> Array:
        deals = jnp.asarray(self.deals())
        return deals[jnp.int32(uniform(key) * len(deals))]

    def reset(self, key: Array) -> PokerState:
        return self.reset_to(key, self.generate(key))

    def reset_to(self, key: Array, instance: Array) -> PokerState:
        cards, zero = sum(card << 4 * i for i, card in enumerate(instance)), jnp.int32(0)
        return PokerState(jnp.int32(cards), jnp.uint32(0), zero, zero, jnp.int32(1), zero)

    def current_player(self, state: PokerState) -> Array:
        return state.turn % 2

    def bet(self, state: PokerState, action: Array) -> tuple[PokerState, Outcome]:
        """A step by fold, call or raise."""
        player = self.current_player(state)
        raises, calls = (action == _RAISE) & self._may_raise(state), action == _CALL
        closes, last = calls & (state.turn > 0), state.round == len(self.raise_sizes) - 1
        stake, opens = state.stake + state.owed, closes & ~last
        after = state.replace(
            bets=state.bets | bit(2 * (state.round * self._turns + state.turn) + raises),
            round=state.round + opens,
            turn=jnp.where(opens, 0, state.turn + 1),
            stake=stake,
            owed=raises * jnp.where(last, self.raise_sizes[-1], self.raise_sizes[0]),
        )
        folds, shown = ~(raises | calls), closes & last
        better = jnp.sign(self._strength(state, player) - self._strength(state, 1 - player))
        gain = jnp.where(folds, -state.stake, shown * better * stake)
        return select(folds, state, after), zero_sum(player, gain, folds | shown)

    def observe(self, state: PokerState) -> Array:
        player, deck, rounds = self.current_player(state), 3 * self.suits, len(self.raise_sizes)
        public = bit(2 + deck + state.card(2)) * (state.round > 0)
        known = bit(player) | bit(2 + state.card(player)) | public | state.bets << 2 + rounds * deck
        return unpack(known[None], self.observation_space.shape[0])[0]

    def text(self, state: PokerState) -> str:
        public = f", public card {self._rank(state, 2)}" if state.round else ""
        if self._shown(state):
            return (
                f"Player 0 shows {self._rank(state, 0)}, player 1 {self._rank(state, 1)}{public}."
            )
        own = self._rank(state, int(self.current_player(state)))
        return f"Your card {own}{public}. You have put in {state.stake}, and owe {state.owed}."

    def render(self, state: PokerState) -> np.ndarray:
        canvas = Canvas((0, 8), (0, 5), background=GREEN)
        for index, x in enumerate((1.5, 6.5, 4)[: 2 + int(state.round)]):
            canvas.rectangle((x, 2.9), (1.5, 2.1), "white")
            canvas.text((x, 2.9), self._rank(state, index), 1.2, INK)
        shown = self._shown(state)
        canvas.text((4, 0.9), "showdown" if shown else f"round {state.round + 1}", 0.4, "white")
        for player, x in enumerate((1.5, 6.5)):
            moves = ~shown & (player == self.current_player(state))
            canvas.text((x, 4.5), f"player {player}", 0.4, INK if moves else "white")
            canvas.disc((x, 0.9), 0.55, ORANGE)
            canvas.text((x, 0.9), str(state.stake + state.owed * ~moves), 0.55, INK)
        return canvas.pixels()

    @property
    def _turns(self) -> int:
        return self.max_raises + 2

    def _shown(self, state: PokerState) -> Array:
        return (state.turn >= 2) & (state.owed == 0)

    def _may_raise(self, state: PokerState) -> Array:
        raises = (state.bets >> jnp.uint32(2 * state.round * self._turns)) & 0xAA
        return jnp.bitwise_count(raises) < self.max_raises

    def _strength(self, state: PokerState, player: Array) -> Array:
        rank = state.card(player) // self.suits
        return rank + 3 * ((state.round > 0) & (rank == state.card(2) // self.suits))

    def _rank(self, state: PokerState, index: int) -> str:
        return "JQK"[int(state.card(index)) // self.suits]


class KuhnPoker(Poker):
    """Three cards and one bet of 1. Action 0 checks or folds, and action 1 bets or calls.

    The observation is the mover's seat, its card, and for each turn a check or call and a bet.
    """

    suits, max_raises, raise_sizes = 1, 1, (1,)
    action_space = Discrete(2)
    score_range = (0.0, 11 / 24)  # The most that random play can be made to lose.

    def step(self, key: Array, state: PokerState, action: Array) -> tuple[PokerState, Outcome]:
        known = (action == 0) | (action == 1)
        return self.bet(state, jnp.where(known, action + (state.owed == 0), _FOLD))

    def action_name(self, state: PokerState, action: int) -> str:
        return (("fold", "call") if state.owed else ("check", "bet"))[action]


class LeducPoker(Poker):
    """Six cards and two rounds, with up to two raises each, of 2 and then of 4.

    Actions fold, call and raise. A pair with the public card wins, or else the higher rank. The
    observation is the mover's seat, its card, the public card, and for each turn of each round a
    check or call and a raise.
    """

    suits, max_raises, raise_sizes = 2, 2, (2, 4)
    action_space = Discrete(3)
    score_range = (0.0, 2.374)

    def step(self, key: Array, state: PokerState, action: Array) -> tuple[PokerState, Outcome]:
        return self.bet(state, action)

    def action_mask(self, state: PokerState) -> Array:
        actions = jnp.arange(3)
        return jnp.where(
            actions == _FOLD, state.owed > 0, (actions == _CALL) | self._may_raise(state)
        )

    def action_name(self, state: PokerState, action: int) -> str:
        return ("fold", "call" if state.owed else "check", "raise")[action]
