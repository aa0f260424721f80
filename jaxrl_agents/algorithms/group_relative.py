"""PPO with each group-relative estimator, and the defaults that suit it. None has a critic."""

from jaxrl_agents.algorithms.groups import Estimator
from jaxrl_agents.algorithms.ppo import PPO
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.settings import redefault


class RLOO(PPO):
    """REINFORCE against the mean of the other episodes from the same start (Kool et al., 2019)."""

    estimator: Estimator = redefault(PPO, "estimator", "rloo")
    epochs: int = redefault(PPO, "epochs", 1)
    minibatches: int = redefault(PPO, "minibatches", 2)
    entropy_weight: float = redefault(PPO, "entropy_weight", 0.0)


class GRPO(RLOO):
    """Advantages are standard scores within each group (Shao et al., 2024), with no KL term."""

    estimator: Estimator = redefault(PPO, "estimator", "grpo")


class POMO(RLOO):
    """A group starts with different actions, and its mean is the baseline (Kwon et al., 2020)."""

    estimator: Estimator = redefault(PPO, "estimator", "pomo")


class COMPASS(RLOO):
    """Each of a group has its own latent, and only the best is reinforced (Chalumeau et al., 2023).

    Start it from a trained policy with `init`. A latent search then chooses among its strategies.
    """

    estimator: Estimator = redefault(PPO, "estimator", "compass")
    network: Network = redefault(PPO, "network", Network(latent_size=8))
