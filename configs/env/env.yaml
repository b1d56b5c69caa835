defaults:
  - world
  - task: reach
  - reward: complex
  - backend: twin
