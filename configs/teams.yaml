# Every learner for teams, without memory. `ppo` is IPPO, and `pqn` independent Q-learning. On 3m,
# settings were tuned for `ppo` and `qmix`, and on spread for `ppo` and `pqn`; their kin share them.
# 3m is scored by the share of wins.
seeds: 3
eval: {episodes: 1000, points: 5}
envs:
  3m: {env: smax, score: win}
  mpe_spread: {}
algorithms: [ppo, mappo, mat, pqn, vdn, qmix]
