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
  pqn:
    algorithm: pqn
envs:
  cartpole:
    env: cartpole
    settings:
      gravity: 9.8
      cart_mass: 1.0
      pole_mass: 0.1
      half_length: 0.5
      force: 10.0
      dt: 0.02
      max_position: 2.4
      max_angle: 0.20943952
      max_steps: 500
    wrappers: []
    steps: 500000
    score: return
    algorithms:
      ppo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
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
        entropy_weight: 0.01
        advantage_floor: 0.0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      pqn:
        num_envs: 32
        rollout_steps: 32
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: relu
          layer_norm: true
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
        trace_decay: 0.8
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
  acrobot:
    env: acrobot
    settings:
      gravity: 9.8
      upper_length: 1.0
      upper_mass: 1.0
      lower_mass: 1.0
      upper_center: 0.5
      lower_center: 0.5
      inertia: 1.0
      torque: 1.0
      dt: 0.2
      max_steps: 500
    wrappers: []
    steps: 500000
    score: return
    algorithms:
      ppo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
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
        entropy_weight: 0.01
        advantage_floor: 0.0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      pqn:
        num_envs: 32
        rollout_steps: 32
        learning_rate: 0.01
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 64
          - 64
          channels:
          - 16
          activation: relu
          layer_norm: true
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
        trace_decay: 0.9
        normalize_rewards: false
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.01
        epsilon_fraction: 0.2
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
    cartpole: 1
    acrobot: 1
  classes: {}
  init: null
  opponents: null
  score_ranges:
    cartpole:
    - 0.0
    - 500.0
    acrobot:
    - -500.0
    - -60.0
  untuned: []
  tuning: {}
  layouts:
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
