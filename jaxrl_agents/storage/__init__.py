"""Files on disk and text that people type. Nothing here imports JAX."""
