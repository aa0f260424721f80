"""A policy as one `.npz` file: named arrays, and a JSON outline of the classes around them."""

import dataclasses
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from jaxrl_agents.networks.dispatcher import OperationsModel
from jaxrl_agents.networks.models import ActorCritic, QFunction
from jaxrl_agents.networks.normalizer import Moments, Normalizer
from jaxrl_agents.networks.pointer import AttentionModel
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_agents.networks.search import SearchPolicy
from jaxrl_agents.networks.settings import Network
from jaxrl_agents.networks.team_transformer import TeamTransformer
from jaxrl_agents.storage.files import write_whole
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import ENVS
from jaxrl_envs.core.settings import settings_of
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities, Nodes, Pointer

FORMAT = 1
_OUTLINE = "outline.json"
# These names are part of the format, so they outlive any move or renaming of the classes.
_CLASSES: dict[str, type] = {
    "actor_critic": ActorCritic,
    "attention_model": AttentionModel,
    "box": Box,
    "dict": Dict,
    "discrete": Discrete,
    "entities": Entities,
    "moments": Moments,
    "network": Network,
    "network_policy": NetworkPolicy,
    "nodes": Nodes,
    "normalizer": Normalizer,
    "operations_model": OperationsModel,
    "pointer": Pointer,
    "q_function": QFunction,
    "search_policy": SearchPolicy,
    "team_transformer": TeamTransformer,
}


def save_policy(policy: Policy, path: Path, run: Mapping[str, Any]) -> None:
    """`run` says where it came from: the algorithm, task, seed and step."""
    arrays: dict[str, Any] = {}
    outline = {"format": FORMAT, "run": dict(run), "policy": _outline(policy, "policy", arrays)}
    arrays[_OUTLINE] = np.array(json.dumps(outline))
    with write_whole(path) as file:
        np.savez(file, **arrays)


def read_policy(path: Path, classes: Sequence[type] = ()) -> Policy:
    """Nothing is imported: a user's classes must be among `classes`."""
    outline, arrays = _read(path)
    known = {**{_class_name(cls): cls for cls in classes}, **_CLASSES}

    def lookup(name: str) -> type:
        if name in ENVS.names():  # The game that a search plays.
            return ENVS.load(name)
        if name not in known:
            raise InputError(
                f"{path} uses the class {name}, which is not imported on a file's word. "
                f"Pass it as load_policy(..., classes=[{name}])."
            )
        return known[name]

    def rebuild(node: Any) -> Any:
        match node:
            case {"array": name}:
                return arrays[name]
            case {"class": name}:
                return lookup(name)
            case {"object": name, "fields": fields}:
                return lookup(name)(**{key: rebuild(item) for key, item in fields.items()})
            case {"dict": items}:
                return {key: rebuild(item) for key, item in items.items()}
            case {"list": items}:
                return [rebuild(item) for item in items]
            case {"tuple": items}:
                return tuple(rebuild(item) for item in items)
        return node

    return rebuild(outline["policy"])


def read_run(path: Path) -> dict[str, Any]:
    """Where a saved policy came from."""
    return _read(path)[0]["run"]


def _read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        outline = json.loads(arrays[_OUTLINE].item())
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is not a saved policy, or it is damaged.") from None
    if outline["format"] > FORMAT:
        raise InputError(f"{path} has format {outline['format']}. Upgrade jaxrl-agents to read it.")
    return outline, arrays


def _outline(node: Any, name: str, arrays: dict[str, Any]) -> Any:
    def each(items: Mapping[Any, Any]) -> dict[str, Any]:
        return {key: _outline(item, f"{name}.{key}", arrays) for key, item in items.items()}

    if isinstance(node, np.generic | np.ndarray | jax.Array):
        arrays[name] = np.asarray(node)
        return {"array": name}
    if isinstance(node, type):
        return {"class": _class_name(node)}
    if dataclasses.is_dataclass(node):
        fields = settings_of(node)
        if isinstance(node, nn.Module):  # A Flax module's place in its parent is no setting.
            del fields["parent"], fields["name"]
        return {"object": _class_name(type(node)), "fields": each(fields)}
    if isinstance(node, Mapping):
        return {"dict": each(node)}
    if isinstance(node, list | tuple):
        items = list(each(dict(enumerate(node))).values())
        return {"list" if isinstance(node, list) else "tuple": items}
    if isinstance(node, str | int | float | None):
        return node
    raise InputError(f"Cannot save {name}: a {type(node).__name__} is neither arrays nor settings.")


def _class_name(cls: type) -> str:
    return next((name for name, known in _CLASSES.items() if known is cls), ENVS.name_of(cls))
