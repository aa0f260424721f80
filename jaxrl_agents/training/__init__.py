"""The one trainer: compiled chunks on a device mesh, evaluation and checkpoints."""
