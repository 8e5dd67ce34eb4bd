"""Whatever can be run on a problem."""
