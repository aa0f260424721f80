"""What people type: YAML files, `KEY=VALUE` and `name:key=value,key=value`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from jaxrl_envs.core.errors import InputError


class _Loader(yaml.SafeLoader):
    """Keeps keys as they were typed and refuses repeats, where YAML would keep only the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        document = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{path} is not valid YAML: {cause}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold settings such as `envs:` and `algorithms:`.")
    return document


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Settings from `KEY=VALUE` texts, with each value read as YAML."""
    settings = {}
    for text in assignments:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise InputError(f"Expected KEY=VALUE, not {text!r}.")
        try:
            # To YAML, a kitchen's first counter would open a comment.
            settings[name] = value if value.startswith("#") else yaml.load(value, _Loader)
        except yaml.YAMLError:
            raise InputError(f"Cannot read the value in {text!r}.") from None
    return settings


def split_settings(text: str) -> tuple[str, list[str]]:
    """`tsp:num_cities=50` as its name and its `KEY=VALUE` texts."""
    found = re.fullmatch(r"(.+?):(\s*[\w.]+\s*=.*)", text)
    if found is None:
        return text, []
    assignments: list[str] = []
    for part in found[2].split(","):
        # A comma inside brackets belongs to the value.
        if assignments and assignments[-1].count("[") > assignments[-1].count("]"):
            assignments[-1] += f",{part}"
        else:
            assignments.append(part)
    return found[1], assignments
