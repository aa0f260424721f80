format: 1
seeds:
- 0
eval:
  episodes: 64
  points: 4
  steps: []
env_shards: null
algorithms:
  alphazero:
    algorithm: alphazero
envs:
  connect_four:
    env: connect_four
    settings: {}
    wrappers: []
    steps: 12000000
    score: return
    algorithms:
      alphazero:
        num_envs: 256
        rollout_steps: 16
        learning_rate: 0.002
        anneal: 1.0
        max_grad_norm: 5.0
        discount: 1.0
        normalize_observations: true
        network:
          encoder: mlp
          hidden:
          - 256
          - 256
          - 256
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
          shared: true
        buffer_size: 400000
        batch_size: 256
        gradient_steps: 48
        warmup_steps: 1000
        simulations: 16
        play_simulations: 128
        considered_actions: 16
        temperature: 1.75
        epsilon: 0.2
        trace_decay: 0.8
        value_weight: 2.0
        weight_decay: 0.0001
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
    connect_four: 1
  classes: {}
  init: null
  opponents: null
  score_ranges:
    connect_four:
    - 0.0
    - 1.0
  untuned: []
  tuning: {}
  layouts:
  - runs: 1
    envs: 1
