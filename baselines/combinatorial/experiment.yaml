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
envs:
  cvrp:
    env: cvrp
    settings:
      file: ''
      num_customers: 20
      capacity: 0
      max_demand: 9
    wrappers: []
    steps: 30000000
    score: return
    algorithms:
      pomo:
        num_envs: 16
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
          set_layers: 2
          decoder:
          - 64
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
        group_size: 20
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  knapsack:
    env: knapsack
    settings:
      num_items: 50
      capacity: 0.0
    wrappers: []
    steps: 12000000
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
          set_size: 32
          set_layers: 2
          decoder:
          - 32
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 2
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
        group_size: 16
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  job_shop:
    env: job_shop
    settings:
      file: ''
      num_jobs: 6
      num_machines: 6
      max_duration: 99
    wrappers: []
    steps: 4000000
    score: return
    algorithms:
      pomo:
        num_envs: 16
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
          set_size: 32
          set_layers: 2
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 2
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
        group_size: 8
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
    cvrp: 1
    knapsack: 1
    job_shop: 1
  classes: {}
  init: null
  opponents: null
  files: null
  score_ranges:
    cvrp:
    - -13.5564
    - -6.041052449399714
    knapsack:
    - 12.5
    - 20.3125
    job_shop:
    - -960.0
    - -480.0
  untuned: []
  tuning: {}
  layouts:
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
