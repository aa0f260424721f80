"""Classic control, with the dynamics of Gymnasium."""
