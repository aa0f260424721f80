"""One JAX device for each CPU core. XLA's own threads do little for small operations."""

import os

import jax


def use_every_core() -> None:
    """Call it before JAX computes anything. A count that the user has set stands."""
    forced = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if forced or jax.config.values["jax_num_cpu_devices"] > 0:
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    jax.config.update("jax_num_cpu_devices", cores or 1)
