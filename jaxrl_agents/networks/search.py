"""A network with a tree search on top: Gumbel search (Danihelka et al., 2022) from mctx."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxrl_agents.networks.heads import Categorical, at_action
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy
from jaxrl_envs.core.settings import settings_of
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Discrete

MAX_SIMULATIONS = 100_000


def check_searchable(env: Env) -> None:
    name = type(env.unwrapped).__name__
    if env.unwrapped is not env:
        raise InputError(f"A search plays {name} itself, so it cannot be wrapped.")
    if env.kind != "game" or env.num_agents != 2 or not isinstance(env.action_space, Discrete):
        raise InputError(f"A search needs a game for two with discrete actions, not {name}.")
    if not getattr(env, "perfect_information", False):
        raise InputError(f"A search would see what {name} hides. It needs perfect_information.")


class SearchPolicy(Policy):
    """Plays the best move that `simulations` simulations find in its own copy of the game.

    `policy.replace(simulations=n)` searches more or less, and with 0 the network plays alone.
    The root tries `considered_actions` moves, or one for every eight simulations if that is more.
    """

    network: NetworkPolicy
    game: Any
    simulations: int = struct.field(pytree_node=False)
    considered_actions: int = struct.field(pytree_node=False)
    discount: ArrayLike = 1.0

    @property
    def actions(self) -> int:
        return self.game.action_space.n

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        states = jax.tree.map(lambda x: jnp.asarray(x)[None], state)
        if self.simulations:
            (action,), _, _ = self.search(states, jnp.zeros((1, self.actions)))
        else:
            action = self._evaluate(states)[0].argmax()
        return Decision(action, jax.nn.one_hot(action, self.actions)), memory

    def check(self, env: Env) -> None:
        self.network.check(env)
        if not 0 <= self.simulations <= MAX_SIMULATIONS:
            raise InputError(
                f"simulations must be from 0 to {MAX_SIMULATIONS:,}, not {self.simulations}."
            )
        own, game = settings_of(self.game), env.unwrapped
        if type(game) is not type(self.game):
            raise InputError(
                f"This policy searches {type(self.game).__name__}, not {type(game).__name__}."
            )
        for name, value in settings_of(game).items():
            traced = any(isinstance(x, jax.core.Tracer) for x in (value, own[name]))
            if not traced and name != "max_steps" and np.any(value != own[name]):
                raise InputError(f"This policy searches with {name} = {own[name]}, not {value}.")

    def search(
        self, states: State, noise: Array, temperature: ArrayLike = 1.0
    ) -> tuple[Array, Array, Array]:
        """For a batch of states: the move, the logits of the improved policy, and the value.

        Args:
            noise: [batch, actions]. With Gumbel noise the move is a sample, and with 0 the best.
            temperature: divides the root's logits.
        """
        import mctx  # Slow to load, and only a search needs it.

        game, mover = self.game, jax.vmap(self.game.current_player)

        def expand(_: None, key: Array, action: Array, before: State) -> tuple[Any, State]:
            after, outcome = jax.vmap(game.step, (None, 0, 0))(key, before, action)
            logits, value = self._evaluate(after)
            side = jnp.where(mover(after) == mover(before), 1.0, -1.0)
            return mctx.RecurrentFnOutput(
                reward=at_action(outcome.reward, mover(before)),
                discount=jnp.where(outcome.terminated, 0.0, side * self.discount),
                prior_logits=logits,
                value=value,
            ), after

        logits, value = self._evaluate(states)
        logits, mask = logits / temperature, jax.vmap(game.action_mask)(states)
        # Returns have a known scale. Rescaling would turn noise between equal moves into a choice.
        completed = functools.partial(mctx.qtransform_completed_by_mix_value, rescale_values=False)
        considered = max(self.considered_actions, self.simulations // 8)
        result = mctx.gumbel_muzero_policy(
            None,
            jax.random.PRNGKey(0),  # Nothing is drawn from it, so it may be reused.
            mctx.RootFnOutput(prior_logits=logits + noise, value=value, embedding=states),
            expand,
            self.simulations,
            None if mask is None else ~mask,
            qtransform=completed,
            max_num_considered_actions=min(considered, self.actions),
            gumbel_scale=0.0,
        )
        # The noise came with the logits, so that a slot's search depends on its own key alone.
        tree = result.search_tree
        tree = tree.replace(children_prior_logits=tree.children_prior_logits.at[:, 0].set(logits))
        improved = Categorical.masked(logits + jax.vmap(completed, (0, None))(tree, 0), mask)
        # The root's own mean also counts the bad moves that it had to try.
        q_values = tree.qvalues(jnp.zeros(len(value), jnp.int32))
        weights = jax.nn.softmax(improved.logits, where=tree.children_visits[:, 0] > 0)
        return result.action, improved.logits, (weights * q_values).sum(-1)

    def _evaluate(self, states: State) -> tuple[Array, Array]:
        """The network's logits and value for each mover."""
        game = self.game
        obs, mask, active = jax.vmap(
            lambda s: (game.observe(s), game.action_mask(s), game.active(s))
        )(states)
        inputs = Inputs.seated("game", obs, mask, jnp.zeros(len(active), bool), active)
        prediction, _ = self.network.predict(
            inputs, self.network.model.initial_memory(active.shape)
        )
        value = jnp.clip(prediction.value[:, 0], -game.max_return, game.max_return)
        return prediction.distribution.logits[:, 0], value
