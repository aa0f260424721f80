import os

import jax

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.update(MPLBACKEND="agg", WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
# The tests run on a CPU's devices wherever they are, so that both mesh axes are always exercised.
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 4)
