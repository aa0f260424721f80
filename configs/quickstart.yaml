# Two algorithms on a control task, a game and a multi-agent task.
seeds: 5
envs:
  cartpole: {steps: 300_000}
  tic_tac_toe: {steps: 300_000}
  mpe_spread: {steps: 1_000_000}
algorithms: [ppo, pqn]
