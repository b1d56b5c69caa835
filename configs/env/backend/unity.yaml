# @package _global_
# A Unity player for each env: see docs/unity.md.
defaults:
  - /protocol: api7
  - _self_

backend:
  name: unity
  build: null  # the player's program; with none, the editor is waited for
  args: []  # more arguments for the build
  brain: AgentLearningBrain  # in today's ML-Agents, the Behavior Name
  timeout: 60  # seconds for a build to connect, and for any player to answer
  editor_timeout: 300  # seconds for Play to be pressed
  editor_port: null  # the protocol's own: 5005 for api7, 5004 for current
  editor_project: null  # the project's folder, where under api7 the editor writes how episodes ended

# A dozen slow envs in place of hundreds of fast ones: longer rollouts fill a batch, and evaluations are shorter.
when:
  command=agents.train:
    workers: 12
    num_envs: null  # one player for each worker
    algo: {rollout: 128}
    evaluation: {interval: 50_000, episodes: 48, final_episodes: 180}
  command=agents.evaluate:
    workers: 12
    num_envs: null
    episodes: 180
