runs: ???  # a pattern of training runs' folders; a folder that holds several runs stands for all of them
out: null  # a new folder under runs/
