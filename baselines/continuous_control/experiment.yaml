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
        learning_rate: 0.001
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: tanh
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 4
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 4
        minibatches: 8
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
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
        learning_rate: 0.001
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: tanh
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 4
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 4
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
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
  opponents: null
  score_ranges:
    pendulum:
    - -1200.0
    - -140.0
    mountain_car_continuous:
    - 0.0
    - 100.0
  untuned: []
  tuning: {}
  layouts:
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
