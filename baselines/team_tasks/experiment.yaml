format: 1
seeds:
- 0
- 1
- 2
eval:
  episodes: 256
  points: 5
  steps: []
env_shards: null
algorithms:
  ppo:
    algorithm: ppo
envs:
  2s3z:
    env: smax
    settings:
      scenario: 2s3z
      enemy: heuristic
      entities: false
      max_steps: 100
    wrappers: []
    steps: 2000000
    score: win
    algorithms:
      ppo:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.004
        muon: true
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.96
        normalize_observations: true
        shaping_fraction: 0.5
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
          set_size: 16
          set_layers: 1
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 1
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
          weights: shared
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.005
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  overcooked:
    env: overcooked
    settings:
      layout: cramped_room
      file: ''
      max_steps: 400
    wrappers: []
    steps: 1000000
    score: return
    algorithms:
      ppo:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: false
        shaping_fraction: 0.5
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
          decoder: []
          latent_size: 0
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
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.01
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  foraging:
    env: foraging
    settings:
      size: 8
      num_agents: 2
      num_food: 2
      max_level: 2
      sight: 0
      coop: false
      shared_reward: true
      max_steps: 50
    wrappers: []
    steps: 2000000
    score: return
    algorithms:
      ppo:
        num_envs: 64
        rollout_steps: 32
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.95
        normalize_observations: true
        shaping_fraction: 0.5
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
          decoder: []
          latent_size: 0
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
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.01
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  mpe_tag:
    env: mpe_tag
    settings:
      entities: false
      damping: 0.25
      max_steps: 25
      num_predators: 3
      num_prey: 1
      num_obstacles: 2
    wrappers: []
    steps: 1000000
    score: return
    algorithms:
      ppo:
        num_envs: 64
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.9
        normalize_observations: true
        shaping_fraction: 0.5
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
          decoder: []
          latent_size: 0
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
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.01
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  mpe_reference:
    env: mpe_reference
    settings:
      entities: false
      damping: 0.25
      max_steps: 25
      force: 5.0
      local_ratio: 0.5
    wrappers: []
    steps: 1000000
    score: return
    algorithms:
      ppo:
        num_envs: 64
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.9
        normalize_observations: true
        shaping_fraction: 0.5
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
          decoder: []
          latent_size: 0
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
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.01
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  mpe_speaker_listener:
    env: mpe_speaker_listener
    settings:
      entities: false
      damping: 0.25
      max_steps: 25
      force: 5.0
    wrappers: []
    steps: 1000000
    score: return
    algorithms:
      ppo:
        num_envs: 64
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.9
        normalize_observations: true
        shaping_fraction: 0.5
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
          decoder: []
          latent_size: 0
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
          weights: per_agent
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.01
        advantage_floor: 0.0
        critic: local
        estimator: gae
        group_size: 0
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
    2s3z: 1
    overcooked: 1
    foraging: 1
    mpe_tag: 1
    mpe_reference: 1
    mpe_speaker_listener: 1
  classes: {}
  init: null
  opponents: null
  files: null
  score_ranges:
    2s3z: null
    overcooked:
    - 0.0
    - 240.0
    foraging:
    - 0.0
    - 1.0
    mpe_tag:
    - 4.0
    - 200.0
    mpe_reference:
    - -28.2
    - -6.0
    mpe_speaker_listener:
    - -38.6
    - -7.0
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
  - runs: 1
    envs: 1
  - runs: 1
    envs: 1
