"""Labels that differ between inputs, and labels that a user picks."""

import re
from collections.abc import Sequence

from jaxrl_envs.core.errors import unknown


def match_tasks(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Those of `names` that are another spelling of a `known` task, each with that task.

    Case and the marks between words may differ, and one side may put one prefix before all of its
    tasks: `atari_bank_heist` is `BankHeist`. Tasks of one input are never merged.
    """
    taken = set(names) & set(known)
    ways = [(_keys(names), _keys(known))]
    if not taken:
        ways += [(_keys(names, _prefix(names)), _keys(known))]
        ways += [(_keys(names), _keys(known, _prefix(known)))]
    for ours, theirs in ways:
        pairs = ((ours[key], theirs[key]) for key in ours if key in theirs)
        if found := {name: task for name, task in pairs if not {name, task} & taken}:
            return found
    return {}


def pick(what: str, wanted: str | Sequence[str] | None, labels: Sequence[str]) -> list[str]:
    """The `wanted` labels, or all. Commas separate them, except inside a label."""
    if wanted is None:
        return list(labels)
    picked = []
    for text in [wanted] if isinstance(wanted, str) else map(str, wanted):
        parts = text.split(",")
        while parts:
            joined = [",".join(parts[:n]).strip() for n in range(len(parts), 0, -1)]
            label = next((name for name in joined if name in labels), None)
            if label is None and joined[-1]:
                raise unknown(what, joined[-1], labels)
            picked += [label] if label else []
            parts = parts[label.count(",") + 1 if label else 1 :]
    return list(dict.fromkeys(picked)) or list(labels)


def _keys(names: Sequence[str], prefix: str = "") -> dict[str, str]:
    """Each name by its plain form, where no other name has the same."""
    by_key: dict[str, list[str]] = {}
    for name in names:
        key = re.sub(r"(?<=[a-z])[-_ ](?=[a-z])", "", name.removeprefix(prefix).casefold())
        by_key.setdefault(key, []).append(name)
    return {key: group[0] for key, group in by_key.items() if len(group) == 1}


def _prefix(names: Sequence[str]) -> str:
    """The whole words that lead all of several names."""
    first = names[0] if len(names) > 1 else ""
    prefixes = [first[: mark.end()] for mark in re.finditer(r"[-_/:]", first)]
    return max((p for p in prefixes if all(n.startswith(p) for n in names)), default="")
