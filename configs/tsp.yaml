# The attention model on 20 cities under each estimator, with settings that were tuned for POMO.
# The score is minus the length of one greedy tour. docs/combinatorial.md has the gaps, with search.
seeds: 3
eval: {episodes: 1000, points: 5}
envs: [tsp]
algorithms: [pomo, rloo, grpo, ppo]
