"""Minimising a user's own function."""
