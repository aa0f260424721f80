"""The learners for teams, under the names that the field knows. Each is PPO or PQN."""

from typing import Literal

import jax

from jaxrl_agents.algorithms.agent import Run
from jaxrl_agents.algorithms.collector import Choice, Segment, Slots
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.ppo import PPO
from jaxrl_agents.algorithms.pqn import PQN
from jaxrl_agents.networks.builders import check_team, wiring
from jaxrl_agents.networks.mixers import MixerName
from jaxrl_agents.networks.models import Model
from jaxrl_agents.networks.team_transformer import TeamTransformer
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import redefault
from jaxrl_envs.spaces import Discrete


class MAPPO(PPO):
    """The critic also reads the global state (Yu et al., 2022)."""

    critic: Literal["local", "central"] = redefault(PPO, "critic", "central")


class VDN(PQN):
    """The team's Q value is the sum of its agents' (Sunehag et al., 2018)."""

    mixer: MixerName = redefault(PQN, "mixer", "vdn")


class QMIX(PQN):
    """The global state mixes the agents' Q values into the team's (Rashid et al., 2018)."""

    mixer: MixerName = redefault(PQN, "mixer", "qmix")


class MAT(PPO):
    """The Multi-Agent Transformer (Wen et al., 2022), for one team with discrete actions.

    Each agent sees all observations, and the actions of the agents before it. The blocks have the
    sizes `network.set_size` and `network.set_layers`.
    """

    def model(self, env: Env) -> Model:
        check_team("MAT", env)
        if not isinstance(env.action_space, Discrete):
            raise InputError("MAT needs discrete actions. MAPPO handles continuous ones.")
        network = self.network
        if self.critic != "local" or network.weights == "per_agent" or network.head != "auto":
            raise InputError("MAT is one network with its own head and critic, so none can be set.")
        parts = wiring(network, env)
        if parts["pointer"]:
            raise InputError("MAT cannot point at entities. Use MAPPO, or entities=false.")
        return TeamTransformer(network, env.action_space.n, **parts)

    def _choose(
        self, keys: jax.Array, learner: Learner, slots: Slots, env: Env, run: Run
    ) -> Choice:
        luck = jax.vmap(lambda key: uniform(key, (env.num_agents,)))(keys)
        prediction, memory = learner.policy.predict(slots.inputs.replace(luck=luck), slots.memory)
        action = prediction.distribution.action
        return Choice(action, prediction.value, memory, prediction.distribution.log_prob(action))

    def _batch(
        self, learner: Learner, segment: Segment, memory: Memory, env: Env, run: Run
    ) -> Batch:
        batch = super()._batch(learner, segment, memory, env, run)
        return batch.replace(inputs=batch.inputs.replace(action=batch.action))
