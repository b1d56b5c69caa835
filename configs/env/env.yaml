# The task follows the scene and the reward, since it may choose them.
defaults:
  - world
  - reward: complex
  - task: reach
  - backend: twin
