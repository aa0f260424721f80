"""The project's own rules: layering, light imports, working configs and a working wheel."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jaxrl_agents.experiments.parsing import parse_experiment
from jaxrl_agents.storage.syntax import read_yaml

ROOT = Path(__file__).parents[1]
# A layer may import those after it.
LAYERS = ["cli", "experiments", "report", "storage", "training", "algorithms", "networks", "stats"]


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    assert {path.parent.name for path in ROOT.glob("jaxrl_agents/*/__init__.py")} == set(LAYERS)
    for i, layer in enumerate(LAYERS):
        names = imports(ROOT / "jaxrl_agents" / layer)
        used = {name.split(".")[1] for name in names if name.startswith("jaxrl_agents.")}
        assert used <= set(LAYERS[i:]), layer
    assert not [name for name in imports(ROOT / "envs") if name.startswith("jaxrl_agents")]
    outside = {name.split(".")[0] for name in imports(ROOT / "jaxrl_agents/stats")}
    assert outside - sys.stdlib_module_names <= {"jaxrl_agents", "numpy", "pandas"}


def test_help_statistics_and_reports_load_no_jax():
    code = (
        "import sys, jaxrl_agents.cli.main; assert 'numpy' not in sys.modules;"
        "import jaxrl_agents.stats, jaxrl_agents.cli.reporting, jaxrl_agents.report.page;"
        "assert 'jax' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("package", ["jaxrl_envs", "jaxrl_agents"])
def test_public_names_load(package):
    module = __import__(package)
    assert sorted(module.__all__) == dir(module)
    assert all(getattr(module, name) for name in module.__all__)


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_configs_are_valid(path):
    assert parse_experiment(read_yaml(path)).groups


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installs_and_trains_outside_the_checkout(source, tmp_path):
    def run(*command, cwd=tmp_path):
        return subprocess.run(
            command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE
        ).stdout

    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", requirement)
    assert "report.html" in run("venv/bin/jaxrl", "train", "ppo", "cartpole")
    shutil.rmtree(tmp_path / "venv")
