"""Statistics over runs and tasks, with stratified bootstrap intervals (Agarwal et al., 2021).

One algorithm's scores are an array [runs, tasks], or a mapping from each task to its runs' scores,
whose numbers may differ. Higher is better, and every task weighs the same. Each resample redraws
the runs within every task; `confidence`, `resamples` and `seed` set the percentile intervals.
"""

from jaxrl_agents.stats.aggregates import aggregate, per_task, sample_efficiency, seeds_needed
from jaxrl_agents.stats.distributions import performance_profile, rank_distribution
from jaxrl_agents.stats.pairs import probability_of_improvement, verdicts
from jaxrl_agents.stats.ratings import ratings
from jaxrl_agents.stats.results import Curve, Estimate, Ratings, Verdict

__all__ = [
    "Curve",
    "Estimate",
    "Ratings",
    "Verdict",
    "aggregate",
    "per_task",
    "performance_profile",
    "probability_of_improvement",
    "rank_distribution",
    "ratings",
    "sample_efficiency",
    "seeds_needed",
    "verdicts",
]
