"""POPGym's tasks on shuffled decks of cards (Morad et al., 2023)."""

from typing import Any, ClassVar, Literal, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import GREY, INK, PALETTE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Dict, Discrete, Space

Difficulty: TypeAlias = Literal["easy", "medium", "hard"]


class CardsState(struct.PyTreeNode):
    """`piles` is the instance: the symbols of [piles, cards], in the order of dealing."""

    piles: Array
    time: Array
    correct: Array


class CardTask(Env):
    """A card is dealt at each step. A subclass says what to answer, and from which step on.

    Right and wrong answers pay ±1 over the number of answers, so returns lie between −1 and 1.
    """

    difficulty: Difficulty = setting("easy", "As in POPGym.")

    DECKS: ClassVar[dict[str, int]]
    PILES: ClassVar[int] = 1

    def answer(self, state: CardsState) -> Array:
        raise NotImplementedError

    @property
    def first_answer(self) -> int:
        return 0

    @property
    def cards(self) -> int:
        return 52 * self.DECKS[self.difficulty]

    @property
    def symbols(self) -> int:
        return 4

    @property
    def max_steps(self) -> int:
        return self.cards - 1

    @property
    def observation_space(self) -> Space:
        return Discrete(self.symbols)

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.symbols)

    @property
    def score_range(self) -> tuple[float, float]:
        return 2 / self.action_space.n - 1, 1.0

    def generate(self, key: Array) -> Array:
        deck = jnp.arange(self.cards, dtype=jnp.int32) % self.symbols
        keys = (fused(derive(key, pile)) for pile in range(self.PILES))
        return jnp.stack([jax.random.permutation(key, deck) for key in keys])

    def reset(self, key: Array) -> CardsState:
        return self.reset_to(key, self.generate(key))

    def reset_to(self, key: Array, instance: Array) -> CardsState:
        if jnp.shape(instance) != (shape := (self.PILES, self.cards)):
            raise InputError(f"These cards must be shaped {shape}, not {jnp.shape(instance)}.")
        return CardsState(jnp.asarray(instance, jnp.int32), jnp.int32(0), jnp.int32(0))

    def step(self, key: Array, state: CardsState, action: Array) -> tuple[CardsState, Outcome]:
        asked, answers = state.time >= self.first_answer, self.max_steps - self.first_answer
        right = asked & (action == self.answer(state))
        state = state.replace(time=state.time + 1, correct=state.correct + right)
        reward = (2 * jnp.float32(right) - asked) / answers
        info = {"accuracy": jnp.float32(state.correct) / answers}
        return state, Outcome(reward, state.time >= self.max_steps, jnp.array(False), info)

    def observe(self, state: CardsState) -> Any:
        return state.piles[0, state.time]

    def render(self, state: CardsState) -> np.ndarray:
        rows = self.PILES * self.cards // 26
        canvas = Canvas((-1, 26), (-rows, 1), width=480)
        for (pile, card), symbol in np.ndenumerate(np.asarray(state.piles)):
            center = card % 26, -(card // 26 * self.PILES + pile)
            if card == self.cards - 1 - abs(self.cards - 1 - state.time):
                canvas.disc(center, 0.52, INK)
            if card <= state.time:
                canvas.shape(center, 0.38, symbol % 4, PALETTE[symbol % 7])
            else:
                canvas.disc(center, 0.1, GREY)
        return canvas.pixels()


class RepeatPrevious(CardTask):
    """Name the suit of the k-th latest card, where the one shown is the first.

    By difficulty, k is 4, 32 or 64, with 1, 2 or 3 decks.
    """

    DECKS: ClassVar = {"easy": 1, "medium": 2, "hard": 3}

    @property
    def first_answer(self) -> int:
        return {"easy": 4, "medium": 32, "hard": 64}[self.difficulty] - 1

    def answer(self, state: CardsState) -> Array:
        return state.piles[0, state.time - self.first_answer]


class RepeatFirst(CardTask):
    """Name the suit of the first card at every step, through 1, 8 or 16 decks."""

    DECKS: ClassVar = {"easy": 1, "medium": 8, "hard": 16}

    def answer(self, state: CardsState) -> Array:
        return state.piles[0, 0]


class Autoencode(CardTask):
    """Watch the suits of 1, 2 or 3 decks, then name them in reverse.

    `watch` falls to 0 with the last card, which is the first answer. `card` is 0 from then on.
    """

    DECKS: ClassVar = {"easy": 1, "medium": 2, "hard": 3}

    @property
    def first_answer(self) -> int:
        return self.cards - 1

    @property
    def max_steps(self) -> int:
        return 2 * self.cards - 1

    @property
    def observation_space(self) -> Dict:
        return Dict({"watch": Discrete(2), "card": Discrete(4)})

    def answer(self, state: CardsState) -> Array:
        return state.piles[0, self.max_steps - 1 - state.time]

    def observe(self, state: CardsState) -> dict[str, Array]:
        card = jnp.where(state.time < self.cards, super().observe(state), 0)
        return {"watch": jnp.int32(state.time < self.first_answer), "card": card}


class CountRecall(CardTask):
    """Say how often the `query` has been the `card` so far, this one included.

    By difficulty, the symbols are the 2 colours of one deck, the 4 suits of two, or the 13 ranks of
    four. The queries come from a second pile.
    """

    DECKS: ClassVar = {"easy": 1, "medium": 2, "hard": 4}
    PILES: ClassVar = 2

    @property
    def symbols(self) -> int:
        return {"easy": 2, "medium": 4, "hard": 13}[self.difficulty]

    @property
    def observation_space(self) -> Dict:
        return Dict({"card": Discrete(self.symbols), "query": Discrete(self.symbols)})

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.cards // self.symbols + 1)

    def answer(self, state: CardsState) -> Array:
        dealt = jnp.arange(self.cards) <= state.time
        return jnp.sum(dealt & (state.piles[0] == state.piles[1, state.time]))

    def observe(self, state: CardsState) -> dict[str, Array]:
        card, query = state.piles[:, state.time]
        return {"card": card, "query": query}
