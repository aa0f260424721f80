# Settings over each algorithm's defaults, and the steps that they were tuned for.
# They were tuned on seeds from 100 up. The scores in baselines/ are from seeds 0 to 4.
# An entry such as `smax:scenario=3m` takes the place of `smax` where that setting holds.
alphazero:
  connect_four:
    steps: 12_000_000
    num_envs: 256
    rollout_steps: 16
    buffer_size: 400_000
    gradient_steps: 48
    simulations: 16
    play_simulations: 128
    network: {encoder: mlp, hidden: [256, 256, 256], layer_norm: true}
  tic_tac_toe:
    steps: 100_000
    rollout_steps: 8
    buffer_size: 20_000
    batch_size: 128
    gradient_steps: 16
    simulations: 16
    network: {encoder: mlp, hidden: [128, 128]}
pomo: &in_groups
  cvrp: &cvrp
    steps: 30_000_000
    <<: &muon {minibatches: 1, muon: true, learning_rate: 0.003}
    num_envs: 16
    group_size: 20
    network: {set_layers: 2, expansion: 2, decoder: [64]}
  job_shop: &job_shop  # For 6 × 6.
    <<: *muon
    steps: 4_000_000
    num_envs: 16
    group_size: 8
    network: {set_size: 32, set_layers: 2, attention_heads: 2, expansion: 2}
  knapsack: &knapsack
    <<: *muon
    steps: 12_000_000
    group_size: 16
    network: {set_size: 32, set_layers: 2, attention_heads: 2, expansion: 2, decoder: [32]}
  tsp: &tsp
    <<: *muon
    steps: 10_000_000
    group_size: 10
    network: {set_layers: 3, expansion: 2}
rloo: *in_groups
grpo: *in_groups
compass: *in_groups
ppo:
  acrobot: {steps: 500_000, learning_rate: 0.003}
  breakout:
    steps: 10_000_000
    num_envs: 128
    rollout_steps: 32
    epochs: 1
    minibatches: 8
    learning_rate: 0.003
    trace_decay: 0.8
    value_weight: 10
    entropy_weight: 0.12
    network: {encoder: mlp, hidden: [128, 128], activation: relu, layer_norm: true, shared: true}
  cartpole: {steps: 200_000, learning_rate: 0.003}
  color_cubes:
    steps: 1_000_000
    epochs: 1
    minibatches: 8
    learning_rate: 0.003
    discount: 0.9
    trace_decay: 0.8
    greedy: false
    network:
      <<: &small_transformer
        hidden: [32]
        activation: relu
        shared: true
        memory: transformer
        memory_size: 32
        attention_heads: 2
        window: 32
        expansion: 2
      set_size: 32
      window: 16
  cvrp:
    <<: [&whole_episodes {epochs: 1, discount: 1, entropy_weight: 0}, *cvrp]
  dark_room:  # For five trials.
    steps: 5_000_000
    num_envs: 64
    rollout_steps: 100
    epochs: 1
    minibatches: 16
    learning_rate: 0.003
    anneal: 0.7
    discount: 0.97
    trace_decay: 0.8
    entropy_weight: 0.02
    greedy: false
    network:
      <<: *small_transformer
      last_action: true
      last_reward: true
  job_shop: {<<: [*whole_episodes, *job_shop]}
  knapsack: {<<: [*whole_episodes, *knapsack]}
  kuhn_poker: &poker
    steps: 8_000_000
    num_envs: 512
    rollout_steps: 16
    epochs: 1
    minibatches: 2
    learning_rate: 0.01
    discount: 1
    entropy_weight: 0.02
    anchor_weight: 0.5
    anchor_updates: 50
    greedy: false
    network: {hidden: [32]}
  leduc_poker:
    <<: *poker
    steps: 10_000_000
    minibatches: 4
    entropy_weight: 0.1
    anchor_weight: 0.3
    anchor_updates: 25
    network: {activation: relu, shared: true}
  mountain_car_continuous: {steps: 300_000, entropy_weight: 0}
  mpe_spread: &particles
    steps: 1_000_000
    num_envs: 64
    rollout_steps: 25
    epochs: 2
    learning_rate: 0.003
    discount: 0.9
  mpe_reference: *particles
  mpe_speaker_listener: &unequal {<<: *particles, network: {weights: per_agent}}
  mpe_tag: *particles
  foraging: &foraging
    steps: 2_000_000
    num_envs: 64
    rollout_steps: 32
    epochs: 2
    learning_rate: 0.003
    discount: 0.95
    network: &one_trunk {activation: relu, shared: true, layer_norm: true}
  overcooked: &overcooked  # For the cramped room.
    steps: 1_000_000
    epochs: 2
    learning_rate: 0.003
    normalize_observations: false
    network: *one_trunk
  smax: &smax  # For 2s3z.
    steps: 2_000_000
    discount: 0.96  # With 0.99, units learn to win so slowly that time runs out.
    num_envs: 128
    rollout_steps: 32
    epochs: 2
    learning_rate: 0.004
    entropy_weight: 0.005
    muon: true
    network: &small_units
      activation: relu
      shared: true
      weights: shared
      set_size: 16
      attention_heads: 1
      expansion: 2
  smax:scenario=3m: &marines
    <<: *smax
    steps: 4_000_000
    discount: 0.99
    learning_rate: 0.008
    entropy_weight: 0.02
  pendulum: {steps: 500_000, minibatches: 8, entropy_weight: 0}
  repeat_first: &cards
    steps: 300_000
    rollout_steps: 51
    epochs: 2
    learning_rate: 0.003
    discount: 0.5
    trace_decay: 0.5
    network: {<<: *small_transformer, window: 64}
  repeat_previous: {<<: *cards, network: *small_transformer}
  t_maze:
    steps: 500_000
    epochs: 2
    learning_rate: 0.008
    trace_decay: 0.9
    entropy_weight: 0.03
    advantage_floor: 0.3  # Without it, a solved maze is often unlearned again.
    network: {<<: *small_transformer, memory_layers: 1, shared: false}
  tic_tac_toe:
    steps: 1_500_000
    num_envs: 64
    rollout_steps: 32
    learning_rate: 0.003
    entropy_weight: 0.5  # Self-play must visit every line.
  tsp: {<<: [*whole_episodes, *tsp]}
mappo:
  foraging: *foraging
  mpe_reference: *particles
  mpe_speaker_listener: *unequal
  mpe_spread: *particles
  mpe_tag: *particles
  overcooked: *overcooked
  smax: *smax
  smax:scenario=3m: *marines
mat:
  mpe_spread: {<<: *particles, network: &small_team {<<: *small_units, hidden: [64], set_size: 32, expansion: 1}}
  smax: {<<: *smax, epochs: 1, network: *small_team}
  smax:scenario=3m: {<<: *marines, epochs: 1, network: *small_team}
pqn:
  asterix: &arcade
    steps: 5_000_000
    num_envs: 128
    epochs: 1
    minibatches: 8
    trace_decay: 0.85
    epsilon_end: 0.1
    epsilon_fraction: 0.1
    network: {encoder: mlp, hidden: [128, 128]}
  acrobot:
    steps: 500_000
    epochs: 4
    minibatches: 4
    learning_rate: 0.01
    normalize_rewards: false
  breakout: {<<: *arcade, steps: 10_000_000}
  cartpole: {steps: 500_000, epochs: 4, minibatches: 4, trace_decay: 0.8, epsilon_end: 0.05}
  freeway: *arcade
  mpe_spread: &particle_values
    steps: 1_000_000
    rollout_steps: 25
    minibatches: 4
    discount: 0.9
    trace_decay: 0.6
    epsilon_end: 0.05
  seaquest: *arcade
  smax: &smax_values
    steps: 4_000_000
    num_envs: 128
    minibatches: 4
    learning_rate: 0.005
    muon: true
    trace_decay: 0.7
    epsilon_end: 0.05
    network: {weights: shared, set_size: 16, attention_heads: 1, expansion: 2}
  space_invaders: *arcade
  tic_tac_toe: {steps: 500_000, epochs: 4, minibatches: 4, trace_decay: 0.3, epsilon_end: 0.4}
vdn: &mixed {mpe_spread: *particle_values, smax: *smax_values}
qmix: *mixed
