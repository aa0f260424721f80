# IPPO on the other tasks for teams. 2s3z is scored by the share of wins, and tag by the predators'
# return against random prey. The particle tasks have the settings that were tuned for spread.
seeds: 3
eval: {episodes: 256, points: 5}
envs:
  2s3z: {env: smax, settings: {scenario: 2s3z}, score: win}
  overcooked: {}
  foraging: {}
  mpe_tag: {}
  mpe_reference: {}
  mpe_speaker_listener: {}
algorithms: [ppo]
