"""Experiments: what to train, and the folder that keeps it."""
