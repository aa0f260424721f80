format: 1
seeds:
- 0
- 1
- 2
eval:
  episodes: 1000
  points: 5
  steps: []
env_shards: null
algorithms:
  pomo:
    algorithm: pomo
  rloo:
    algorithm: rloo
  grpo:
    algorithm: grpo
  ppo:
    algorithm: ppo
envs:
  tsp:
    env: tsp
    settings:
      file: ''
      num_cities: 20
    wrappers: []
    steps: 10000000
    score: return
    algorithms:
      pomo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
        muon: true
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
          set_layers: 3
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 1
        minibatches: 1
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        estimator: pomo
        group_size: 10
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      rloo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
        muon: true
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
          set_layers: 3
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 1
        minibatches: 1
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        estimator: rloo
        group_size: 10
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      grpo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
        muon: true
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
          set_layers: 3
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 1
        minibatches: 1
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        estimator: grpo
        group_size: 10
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      ppo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
        muon: true
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 1.0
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
          set_layers: 3
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 4
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 1
        minibatches: 1
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.0
        advantage_floor: 0.0
        estimator: gae
        group_size: 10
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
    tsp: 1
  classes: {}
  init: null
  opponents: null
  files: null
  score_ranges:
    tsp:
    - -10.427999999999999
    - -3.8359496543417007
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
