"""Reinforcement learning in JAX: agents, one trainer, sweeps and statistics."""

from typing import TYPE_CHECKING

from jaxrl_envs.core.lazy import lazy_exports

if TYPE_CHECKING:
    from jaxrl_agents import stats
    from jaxrl_agents.algorithms.agent import Agent, AgentState, Run
    from jaxrl_agents.algorithms.alphazero import AlphaZero
    from jaxrl_agents.algorithms.dqn import DQN
    from jaxrl_agents.algorithms.group_relative import COMPASS, GRPO, POMO, RLOO
    from jaxrl_agents.algorithms.ppo import PPO
    from jaxrl_agents.algorithms.pqn import PQN
    from jaxrl_agents.algorithms.teams import MAPPO, MAT, QMIX, VDN
    from jaxrl_agents.experiments.arena import Standings, arena
    from jaxrl_agents.experiments.cross_play import CrossPlay, cross_play
    from jaxrl_agents.experiments.loading import load_policy
    from jaxrl_agents.experiments.result import Result
    from jaxrl_agents.experiments.runner import sweep, train
    from jaxrl_agents.networks.best_of import best_of
    from jaxrl_agents.networks.settings import Network
    from jaxrl_agents.report.report import Report, compare
    from jaxrl_agents.training.evaluation import evaluate
    from jaxrl_agents.training.exploitability import exploitability

__all__ = [
    "COMPASS",
    "DQN",
    "GRPO",
    "MAPPO",
    "MAT",
    "POMO",
    "PPO",
    "PQN",
    "QMIX",
    "RLOO",
    "VDN",
    "Agent",
    "AgentState",
    "AlphaZero",
    "CrossPlay",
    "Network",
    "Report",
    "Result",
    "Run",
    "Standings",
    "arena",
    "best_of",
    "compare",
    "cross_play",
    "evaluate",
    "exploitability",
    "load_policy",
    "stats",
    "sweep",
    "train",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "algorithms.agent": ["Agent", "AgentState", "Run"],
        "algorithms.alphazero": ["AlphaZero"],
        "algorithms.dqn": ["DQN"],
        "algorithms.group_relative": ["COMPASS", "GRPO", "POMO", "RLOO"],
        "algorithms.ppo": ["PPO"],
        "algorithms.pqn": ["PQN"],
        "algorithms.teams": ["MAPPO", "MAT", "QMIX", "VDN"],
        "experiments.arena": ["Standings", "arena"],
        "experiments.cross_play": ["CrossPlay", "cross_play"],
        "experiments.loading": ["load_policy"],
        "experiments.result": ["Result"],
        "experiments.runner": ["sweep", "train"],
        "networks.best_of": ["best_of"],
        "networks.settings": ["Network"],
        "report.report": ["Report", "compare"],
        "training.evaluation": ["evaluate"],
        "training.exploitability": ["exploitability"],
    },
    submodules=["stats"],
)
