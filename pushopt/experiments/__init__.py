"""Putting optimisers to the test."""
