"""Names for algorithms. A new one needs one line here."""

from jaxrl_envs.core.registry import Registry

ALGORITHMS = Registry(
    "algorithm",
    "jaxrl_agents.algorithms.agent.Agent",
    {
        "alphazero": "jaxrl_agents.algorithms.alphazero.AlphaZero",
        "dqn": "jaxrl_agents.algorithms.dqn.DQN",
        "ppo": "jaxrl_agents.algorithms.ppo.PPO",
        "pqn": "jaxrl_agents.algorithms.pqn.PQN",
    },
)
