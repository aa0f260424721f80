# IPPO with a set Transformer and a pointer head on 3m, scored by the share of wins.
steps: 1e6
seeds: 3
eval: {episodes: 1000, points: 2}
envs:
  3m: {env: smax, settings: {entities: true}, score: win}
algorithms:
  ppo: {network: {hidden: [32]}}
