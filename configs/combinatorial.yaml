# POMO on the other problems that have a model, scored by one greedy episode.
seeds: 3
eval: {episodes: 1000, points: 5}
envs:
  cvrp: {}
  knapsack: {}
  job_shop: {settings: {num_jobs: 6, num_machines: 6}}
algorithms: [pomo]
