# AlphaZero on Connect Four. docs/games.md has its strength against better opponents than random play.
seeds: 1
eval: {episodes: 64, points: 4}
envs: [connect_four]
algorithms: [alphazero]
