"""Names for algorithms. A new one needs one line here."""

from jaxrl_envs.core.registry import Registry

ALGORITHMS = Registry(
    "algorithm",
    "jaxrl_agents.algorithms.agent.Agent",
    {
        "alphazero": "jaxrl_agents.algorithms.alphazero.AlphaZero",
        "compass": "jaxrl_agents.algorithms.group_relative.COMPASS",
        "dqn": "jaxrl_agents.algorithms.dqn.DQN",
        "grpo": "jaxrl_agents.algorithms.group_relative.GRPO",
        "mappo": "jaxrl_agents.algorithms.teams.MAPPO",
        "mat": "jaxrl_agents.algorithms.teams.MAT",
        "pomo": "jaxrl_agents.algorithms.group_relative.POMO",
        "ppo": "jaxrl_agents.algorithms.ppo.PPO",
        "pqn": "jaxrl_agents.algorithms.pqn.PQN",
        "qmix": "jaxrl_agents.algorithms.teams.QMIX",
        "rloo": "jaxrl_agents.algorithms.group_relative.RLOO",
        "vdn": "jaxrl_agents.algorithms.teams.VDN",
    },
)
