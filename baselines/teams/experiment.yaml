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
  ppo:
    algorithm: ppo
  mappo:
    algorithm: mappo
  mat:
    algorithm: mat
  pqn:
    algorithm: pqn
  vdn:
    algorithm: vdn
  qmix:
    algorithm: qmix
envs:
  3m:
    env: smax
    settings:
      scenario: 3m
      enemy: heuristic
      entities: false
      max_steps: 100
    wrappers: []
    steps: 4000000
    score: win
    algorithms:
      ppo:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.008
        muon: true
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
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
        entropy_weight: 0.02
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
      mappo:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.008
        muon: true
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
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
        entropy_weight: 0.02
        advantage_floor: 0.0
        critic: central
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      mat:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.008
        muon: true
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        shaping_fraction: 0.5
        network:
          encoder: auto
          hidden:
          - 64
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 32
          set_layers: 1
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 1
          kv_heads: 0
          expansion: 1
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
          weights: shared
          agent_id: false
          mixer_size: 32
        epochs: 1
        minibatches: 4
        trace_decay: 0.95
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.02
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
      pqn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.005
        muon: true
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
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
          shared: false
          weights: shared
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.7
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: none
      vdn:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.005
        muon: true
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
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
          shared: false
          weights: shared
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.7
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: vdn
      qmix:
        num_envs: 128
        rollout_steps: 32
        learning_rate: 0.005
        muon: true
        anneal: 1.0
        max_grad_norm: 10.0
        discount: 0.99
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
          shared: false
          weights: shared
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.7
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: qmix
  mpe_spread:
    env: mpe_spread
    settings:
      entities: false
      damping: 0.25
      max_steps: 25
      num_agents: 3
      local_ratio: 0.5
      force: 5.0
      radius: 0.15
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
      mappo:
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
        critic: central
        estimator: gae
        group_size: 0
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      mat:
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
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 32
          set_layers: 1
          decoder: []
          latent_size: 0
          memory: none
          memory_size: 64
          memory_layers: 2
          window: 64
          attention_heads: 1
          kv_heads: 0
          expansion: 1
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
      pqn:
        num_envs: 32
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 10.0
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
          shared: false
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.6
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: none
      vdn:
        num_envs: 32
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 10.0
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
          shared: false
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.6
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: vdn
      qmix:
        num_envs: 32
        rollout_steps: 25
        learning_rate: 0.003
        muon: false
        anneal: 1.0
        max_grad_norm: 10.0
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
          shared: false
          weights: per_team
          agent_id: false
          mixer_size: 32
        epochs: 2
        minibatches: 4
        trace_decay: 0.6
        normalize_rewards: true
        dueling: false
        epsilon_start: 1.0
        epsilon_end: 0.05
        epsilon_fraction: 0.2
        mixer: qmix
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
    3m: 1
    mpe_spread: 1
  classes: {}
  init: null
  opponents: null
  files: null
  score_ranges:
    3m: null
    mpe_spread:
    - -26.5
    - -8.0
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
