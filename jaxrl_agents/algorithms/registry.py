"""Names for algorithms. A new one needs one line here."""

from jaxrl_envs.core.registry import Registry

ALGORITHMS = Registry(
    "algorithm",
    "jaxrl_agents.algorithms.agent.Agent",
    {
        "ppo": "jaxrl_agents.algorithms.ppo.PPO",
        "pqn": "jaxrl_agents.algorithms.pqn.PQN",
    },
)
