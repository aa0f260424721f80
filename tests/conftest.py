import gc
import os
import shlex
import sys

import jax
import pytest

from jaxrl_agents.cli.main import main

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.update(MPLBACKEND="agg", WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
# The tests run on a CPU's devices, so that both mesh axes are exercised, unless JAX_PLATFORMS names
# an accelerator. They then share its memory, and multiply in full precision.
jax.config.update("jax_platforms", os.environ.setdefault("JAX_PLATFORMS", "cpu"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_default_matmul_precision", "highest")
jax.config.update("jax_num_cpu_devices", 4)

# Tracing makes many objects, and each full collection walks all that JAX has cached.
gc.set_threshold(200_000, 50, 100)
# Most tests spend their time compiling, which is several times quicker without optimisation.
jax.config.update("jax_disable_most_optimizations", True)
if jax.__version_info__ < (0, 11):
    os.environ["XLA_FLAGS"] = (
        f"{os.environ.get('XLA_FLAGS', '')} --xla_cpu_use_fusion_emitters=false"
    )


@pytest.fixture
def optimized():
    """For a test that runs longer than it compiles."""
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", True)


@pytest.fixture
def jaxrl(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        monkeypatch.setattr(sys, "argv", ["jaxrl", *shlex.split(command)])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert stop.value.code == status, output.err
        return output.err if status else output.out

    return run


@pytest.fixture
def four_devices():
    if jax.device_count() < 4:
        pytest.skip("needs four devices")
