# Every memory under PPO, with settings that were tuned for the Transformer. `none` is the control:
# no memory, last action or last reward. The GRU and the LSTM have one layer, so they are wider.
# The mazes score the share of episodes with every turn right, and dark_room its fifth trial.
# In the mazes, the control mostly learns not to risk a turn. The first five settings tried on
# dark_room were scored on its held-out goals, from another seed; the rest on its training goals.
seeds: 3
eval: {episodes: 1000, points: 5}
envs:
  one_corridor: {env: t_maze, settings: {corridors: 1}, score: success}
  five_corridors: {env: t_maze, score: success}
  repeat_previous: {}
  dark_room: {settings: {trials: 5}, score: trial_5}
algorithms:
  transformer: {algorithm: ppo}
  min_gru: {algorithm: ppo, network: {memory: min_gru}}
  lstm: {algorithm: ppo, network: {memory: lstm, memory_size: 64}}
  gru: {algorithm: ppo, network: {memory: gru, memory_size: 64}}
  none: {algorithm: ppo, network: {memory: none, last_action: false, last_reward: false}}
