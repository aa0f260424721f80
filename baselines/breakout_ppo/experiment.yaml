format: 1
seeds:
- 0
- 1
- 2
eval:
  episodes: 64
  points: 10
  steps: []
env_shards: null
algorithms:
  ppo:
    algorithm: ppo
envs:
  breakout:
    env: breakout
    settings:
      sticky_actions: 0.1
      max_steps: 10000
    wrappers: []
    steps: 10000000
    score: return
    algorithms:
      ppo:
        num_envs: 128
        rollout_steps: 32
        epochs: 1
        minibatches: 8
        learning_rate: 0.003
        anneal: 1.0
        max_grad_norm: 0.5
        discount: 0.99
        trace_decay: 0.8
        normalize_observations: true
        normalize_rewards: true
        network:
          encoder: mlp
          hidden:
          - 128
          - 128
          channels:
          - 16
          activation: relu
          layer_norm: true
          memory: none
          memory_size: 64
          head: auto
          shared: true
        clip: 0.2
        value_weight: 10.0
        entropy_weight: 0.12
        greedy: true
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
    breakout: 1
  classes: {}
  init: null
  score_ranges:
    breakout:
    - 0.0
    - 100.0
  untuned: []
  layouts:
  - runs: 2
    envs: 1
