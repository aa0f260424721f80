format: 1
seeds:
- 0
- 1
- 2
eval:
  episodes: 2000
  points: 4
  steps: []
env_shards: null
algorithms:
  ppo:
    algorithm: ppo
envs:
  tic_tac_toe:
    env: tic_tac_toe
    settings: {}
    wrappers: []
    steps: 1500000
    score: return
    algorithms:
      ppo:
        num_envs: 64
        rollout_steps: 32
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
        entropy_weight: 0.5
        advantage_floor: 0.0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  kuhn_poker:
    env: kuhn_poker
    settings: {}
    wrappers: []
    steps: 8000000
    score: return
    algorithms:
      ppo:
        num_envs: 512
        rollout_steps: 16
        learning_rate: 0.01
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 1.0
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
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
        epochs: 1
        minibatches: 2
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.02
        advantage_floor: 0.0
        greedy: false
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.5
        anchor_updates: 50
  leduc_poker:
    env: leduc_poker
    settings: {}
    wrappers: []
    steps: 10000000
    score: return
    algorithms:
      ppo:
        num_envs: 512
        rollout_steps: 16
        learning_rate: 0.01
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
          activation: relu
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
          shared: true
        epochs: 1
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.1
        advantage_floor: 0.0
        greedy: false
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.3
        anchor_updates: 25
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
    tic_tac_toe: 1
    kuhn_poker: 1
    leduc_poker: 1
  classes: {}
  init: null
  opponents: null
  score_ranges:
    tic_tac_toe:
    - 0.0
    - 1.0
    kuhn_poker:
    - 0.0
    - 0.4583333333333333
    leduc_poker:
    - 0.0
    - 2.374
  untuned: []
  tuning: {}
  layouts:
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
