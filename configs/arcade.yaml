# PQN on the other four MinAtar games, with sticky actions and Breakout's settings. Breakout's
# own scores follow below. The published ones are for orientation only: they differ in frames, in
# networks and in scoring, and gymnax's games have no sticky actions. Those with ≈ are read off curves.
#
# | Published | Frames | asterix | breakout | freeway | seaquest | space_invaders |
# | --- | ---: | ---: | ---: | ---: | ---: | ---: |
# | DQN, training returns (MinAtar's README) | 5M | ≈ 17 | ≈ 10 | ≈ 50 | ≈ 20 | ≈ 44 |
# | Actor-critic (the same) | 5M | ≈ 19 | ≈ 17 | ≈ 47 | ≈ 15 | ≈ 185 |
# | PPO (gymnax's README) | 10M | 15 | 28 | 58 | | 131 |
# | PPO (pgx's example) | 20M | ≈ 24 | ≈ 50 | ≈ 63 | ≈ 54 | ≈ 150 |
seeds: 3
eval: {points: 4}
envs: [asterix, freeway, seaquest, space_invaders]
algorithms: [pqn]
