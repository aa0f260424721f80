"""The examples in the docs run, and generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml

from jaxrl_agents.cli.main import app
from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.parsing import parse_experiment
from jaxrl_agents.storage.syntax import read_yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for language, name, code in re.findall(r"```(\w+) ?(\S*)\n(.*?)```", text, re.DOTALL):
        if name:
            Path(name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "yaml":
            assert parse_experiment(yaml.safe_load(code)).groups
        elif language == "sh":
            for line in re.findall(r"^jaxrl (.*)", code, re.MULTILINE):
                assert not app(shlex.split(line, comments=True), standalone_mode=False)
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    ("script", "page"),
    [("docs/settings.py", "docs/settings.md"), ("baselines/update.py", "baselines/README.md")],
)
def test_generated_pages_are_current(script, page):
    expected = runpy.run_path(str(ROOT / script))["page"]()
    assert (ROOT / page).read_text(encoding="utf-8") == expected, f"run python {script}"


@pytest.mark.parametrize(
    "scores", sorted(ROOT.glob("baselines/*/scores.csv")), ids=lambda p: p.parent.name
)
def test_every_baseline_comes_from_its_config(scores):
    config = parse_experiment(read_yaml(ROOT / "configs" / f"{scores.parent.name}.yaml"))
    stored = record.with_defaults(read_yaml(scores.with_name("experiment.yaml")), config)
    assert record.identity(stored) == record.identity(record.describe(config))
