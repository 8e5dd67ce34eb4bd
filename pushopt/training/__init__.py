"""What both searches score programs with."""
