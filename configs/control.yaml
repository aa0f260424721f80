# The presets on classic control with discrete actions.
seeds: 5
envs: [cartpole, acrobot]
algorithms: [ppo, pqn]
