runs: ???  # a pattern of training runs' folders, or a list of those; a folder that holds several runs stands for all of them
out: null  # a new folder under runs/
