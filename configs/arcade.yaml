# PQN on the other four MinAtar games, with sticky actions and Breakout's settings.
seeds: 3
eval: {points: 4}
envs: [asterix, freeway, seaquest, space_invaders]
algorithms: [pqn]
