format: 1
seeds:
- 0
- 1
- 2
- 3
- 4
eval:
  episodes: 64
  points: 10
  steps: []
env_shards: null
algorithms:
  ppo:
    algorithm: ppo
envs:
  pendulum:
    env: pendulum
    settings:
      gravity: 10.0
      mass: 1.0
      length: 1.0
      max_torque: 2.0
      dt: 0.05
      max_steps: 200
    wrappers: []
    steps: 500000
    score: return
    algorithms:
      ppo:
        num_envs: 32
        rollout_steps: 64
        epochs: 4
        minibatches: 8
        learning_rate: 0.001
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        trace_decay: 0.95
        normalize_observations: true
        normalize_rewards: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: tanh
          layer_norm: false
          memory: none
          memory_size: 64
          head: auto
          shared: false
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        greedy: true
  mountain_car_continuous:
    env: mountain_car_continuous
    settings:
      gravity: 0.0025
      force: 0.0015
      goal: 0.45
      max_steps: 999
    wrappers: []
    steps: 300000
    score: return
    algorithms:
      ppo:
        num_envs: 32
        rollout_steps: 64
        epochs: 4
        minibatches: 4
        learning_rate: 0.001
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        trace_decay: 0.95
        normalize_observations: true
        normalize_rewards: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: tanh
          layer_norm: false
          memory: none
          memory_size: 64
          head: auto
          shared: false
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        greedy: true
record:
  packages:
    jaxrl-agents: 0.1.0
    jax: 0.10.1
    jaxlib: 0.10.1
    flax: 0.12.8
    optax: 0.2.9
    distrax: 0.1.9
    orbax-checkpoint: 0.12.13
  env_versions:
    pendulum: 1
    mountain_car_continuous: 1
  classes: {}
  init: null
  score_ranges:
    pendulum:
    - -1200.0
    - -140.0
    mountain_car_continuous:
    - 0.0
    - 100.0
  untuned: []
  layouts:
  - runs: 2
    envs: 1
  - runs: 2
    envs: 1
