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
  transformer:
    algorithm: ppo
  min_gru:
    algorithm: ppo
  lstm:
    algorithm: ppo
  gru:
    algorithm: ppo
  none:
    algorithm: ppo
envs:
  one_corridor:
    env: t_maze
    settings:
      length: 10
      corridors: 1
      random_lengths: false
      delay_cost: 0.01
      failure_cost: 1.0
    wrappers: []
    steps: 500000
    score: success
    algorithms:
      transformer:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: transformer
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      min_gru:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: min_gru
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      lstm:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: lstm
          memory_size: 64
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      gru:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: gru
          memory_size: 64
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      none:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  five_corridors:
    env: t_maze
    settings:
      length: 10
      corridors: 5
      random_lengths: false
      delay_cost: 0.01
      failure_cost: 1.0
    wrappers: []
    steps: 500000
    score: success
    algorithms:
      transformer:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: transformer
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      min_gru:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: min_gru
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      lstm:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: lstm
          memory_size: 64
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      gru:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: gru
          memory_size: 64
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
      none:
        num_envs: 32
        rollout_steps: 64
        learning_rate: 0.008
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 32
          memory_layers: 1
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: false
        epochs: 2
        minibatches: 4
        trace_decay: 0.9
        normalize_rewards: true
        clip: 0.2
        value_weight: 0.5
        entropy_weight: 0.03
        advantage_floor: 0.3
        greedy: true
        role_baseline: true
        pool_size: 0
        pool_share: 0.5
        pool_interval: 20
        anchor_weight: 0.0
        anchor_updates: 0
  repeat_previous:
    env: repeat_previous
    settings:
      difficulty: easy
    wrappers: []
    steps: 300000
    score: return
    algorithms:
      transformer:
        num_envs: 32
        rollout_steps: 51
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.5
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: transformer
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 2
        minibatches: 4
        trace_decay: 0.5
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
      min_gru:
        num_envs: 32
        rollout_steps: 51
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.5
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: min_gru
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 2
        minibatches: 4
        trace_decay: 0.5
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
      lstm:
        num_envs: 32
        rollout_steps: 51
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.5
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: lstm
          memory_size: 64
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 2
        minibatches: 4
        trace_decay: 0.5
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
      gru:
        num_envs: 32
        rollout_steps: 51
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.5
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: gru
          memory_size: 64
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 2
        minibatches: 4
        trace_decay: 0.5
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
      none:
        num_envs: 32
        rollout_steps: 51
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.5
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 2
        minibatches: 4
        trace_decay: 0.5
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
  dark_room:
    env: dark_room
    settings:
      tasks: split
      size: 9
      max_steps: 20
      once: false
    wrappers:
    - trials:
        trials: 5
    steps: 5000000
    score: trial_5
    algorithms:
      transformer:
        num_envs: 64
        rollout_steps: 100
        learning_rate: 0.003
        anneal: 0.7
        max_grad_norm: 0.5
        discount: 0.97
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: transformer
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: true
          last_reward: true
          head: auto
          shared: true
        epochs: 1
        minibatches: 16
        trace_decay: 0.8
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
        anchor_weight: 0.0
        anchor_updates: 0
      min_gru:
        num_envs: 64
        rollout_steps: 100
        learning_rate: 0.003
        anneal: 0.7
        max_grad_norm: 0.5
        discount: 0.97
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: min_gru
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: true
          last_reward: true
          head: auto
          shared: true
        epochs: 1
        minibatches: 16
        trace_decay: 0.8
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
        anchor_weight: 0.0
        anchor_updates: 0
      lstm:
        num_envs: 64
        rollout_steps: 100
        learning_rate: 0.003
        anneal: 0.7
        max_grad_norm: 0.5
        discount: 0.97
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: lstm
          memory_size: 64
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: true
          last_reward: true
          head: auto
          shared: true
        epochs: 1
        minibatches: 16
        trace_decay: 0.8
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
        anchor_weight: 0.0
        anchor_updates: 0
      gru:
        num_envs: 64
        rollout_steps: 100
        learning_rate: 0.003
        anneal: 0.7
        max_grad_norm: 0.5
        discount: 0.97
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: gru
          memory_size: 64
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: true
          last_reward: true
          head: auto
          shared: true
        epochs: 1
        minibatches: 16
        trace_decay: 0.8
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
        anchor_weight: 0.0
        anchor_updates: 0
      none:
        num_envs: 64
        rollout_steps: 100
        learning_rate: 0.003
        anneal: 0.7
        max_grad_norm: 0.5
        discount: 0.97
        normalize_observations: true
        network:
          encoder: auto
          hidden:
          - 32
          channels:
          - 16
          activation: relu
          layer_norm: false
          board_channels: 32
          board_layers: 3
          set_size: 64
          set_layers: 1
          memory: none
          memory_size: 32
          memory_layers: 2
          window: 32
          attention_heads: 2
          kv_heads: 0
          expansion: 2
          gated: false
          bfloat16: false
          last_action: false
          last_reward: false
          head: auto
          shared: true
        epochs: 1
        minibatches: 16
        trace_decay: 0.8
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
    one_corridor: 1
    five_corridors: 1
    repeat_previous: 1
    dark_room: 1
  classes: {}
  init: null
  opponents: null
  score_ranges:
    one_corridor: null
    five_corridors: null
    repeat_previous:
    - -0.5
    - 1.0
    dark_room: null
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
