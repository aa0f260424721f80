# PPO by self-play, scored against random play. docs/games.md has the pokers' exploitability.
seeds: 3
eval: {episodes: 2000, points: 4}
envs: [tic_tac_toe, kuhn_poker, leduc_poker]
algorithms: [ppo]
