format: 1
seeds:
- 0
- 1
- 2
eval:
  episodes: 64
  points: 4
  steps: []
env_shards: null
algorithms:
  pqn:
    algorithm: pqn
envs:
  asterix:
    env: asterix
    settings:
      sticky_actions: 0.1
      max_steps: 10000
      ramping: true
    wrappers: []
    steps: 5000000
    score: return
    algorithms:
      pqn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: mlp
          hidden:
          - 128
          - 128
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
        epochs: 1
        minibatches: 8
        trace_decay: 0.85
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.1
        epsilon_fraction: 0.1
  freeway:
    env: freeway
    settings:
      sticky_actions: 0.1
      max_steps: 2501
    wrappers: []
    steps: 5000000
    score: return
    algorithms:
      pqn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: mlp
          hidden:
          - 128
          - 128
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
        epochs: 1
        minibatches: 8
        trace_decay: 0.85
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.1
        epsilon_fraction: 0.1
  seaquest:
    env: seaquest
    settings:
      sticky_actions: 0.1
      max_steps: 10000
      ramping: true
    wrappers: []
    steps: 5000000
    score: return
    algorithms:
      pqn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: mlp
          hidden:
          - 128
          - 128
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
        epochs: 1
        minibatches: 8
        trace_decay: 0.85
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.1
        epsilon_fraction: 0.1
  space_invaders:
    env: space_invaders
    settings:
      sticky_actions: 0.1
      max_steps: 10000
      ramping: true
    wrappers: []
    steps: 5000000
    score: return
    algorithms:
      pqn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
        normalize_observations: true
        network:
          encoder: mlp
          hidden:
          - 128
          - 128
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
        epochs: 1
        minibatches: 8
        trace_decay: 0.85
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.1
        epsilon_fraction: 0.1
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
    asterix: 1
    freeway: 1
    seaquest: 1
    space_invaders: 1
  classes: {}
  init: null
  opponents: null
  score_ranges:
    asterix:
    - 0.0
    - 50.0
    freeway:
    - 0.0
    - 70.0
    seaquest:
    - 0.0
    - 100.0
    space_invaders:
    - 0.0
    - 200.0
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
