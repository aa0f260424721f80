# PQN's preset on MinAtar's Breakout, with sticky actions.
seeds: 3
envs: [breakout]
algorithms: [pqn]
