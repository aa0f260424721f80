"""Writes settings.md from the dataclasses."""

import dataclasses
import inspect
from pathlib import Path

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_agents.experiments.spec import Evaluation
from jaxrl_envs.core.settings import setting_fields


def show(value):
    if dataclasses.is_dataclass(value):
        changed = (
            f"{field.name}: {show(getattr(value, field.name))}"
            for field in dataclasses.fields(value)
            if getattr(value, field.name) != field.default
        )
        return f"{{{', '.join(changed)}}}"
    if isinstance(value, tuple):
        return str(list(value))
    if value == "":
        return '""'
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def section(title, cls, note="", base=None):
    """It leaves out the settings that have the same default in `base`."""
    lines = [f"### `{title}`", "", inspect.cleandoc(cls.__doc__) + note, ""]
    inherited = [(field.name, field.default) for field in setting_fields(base)] if base else []
    if fields := [f for f in setting_fields(cls) if (f.name, f.default) not in inherited]:
        lines += ["| Setting | Default | Range | Meaning |", "|---|---|---|---|"]
        for field in fields:
            signs = {"above": ">", "at_least": "≥", "at_most": "≤"}
            bounds = [f"{signs[b]} {field.metadata[b]:,}" for b in signs if b in field.metadata]
            cells = [f"`{field.name}`", f"`{show(field.default)}`", ", ".join(bounds)]
            lines.append(f"| {' | '.join(cells)} | {field.metadata['doc']} |")
        lines.append("")
    return lines


def page():
    lines = ["# Settings", "", "`python docs/settings.py` writes this page from the code.", ""]
    lines += ["## Algorithms", ""]
    for name in ALGORITHMS.names():
        cls = ALGORITHMS.load(name)
        base = next((b for b in (rl.PPO, rl.PQN) if b in cls.__mro__[1:]), None)
        note = f"\n\nIts other settings are those of `{ALGORITHMS.name_of(base)}`." if base else ""
        lines += section(name, cls, note, base)
    lines += [*section("network", rl.Network), *section("eval", Evaluation), "## Environments", ""]
    for name in envs.names():
        env = envs.make(name)
        note = "\n\nScore range: {:.4g} to {:.4g}.".format(*env.score_range)
        lines += section(name, type(env), note)
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
