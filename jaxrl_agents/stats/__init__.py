"""Aggregates over runs and tasks, with stratified bootstrap intervals (Agarwal et al., 2021).

Scores are an array [runs, tasks], or a mapping from each task to its runs' scores, whose numbers
may differ.
"""

from jaxrl_agents.stats.aggregates import Estimate, aggregate

__all__ = ["Estimate", "aggregate"]
