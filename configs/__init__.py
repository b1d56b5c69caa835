"""The Hydra groups, and the command line that turns them into checked settings."""
