# The presets on classic control with continuous actions.
seeds: 5
envs: [pendulum, mountain_car_continuous]
algorithms: [ppo]
