"""What a network's settings mean for an environment."""

from dataclasses import replace
from typing import Any

from jaxrl_agents.networks.constructive import Constructive
from jaxrl_agents.networks.dispatcher import OperationsModel, is_shop
from jaxrl_agents.networks.pointer import AttentionModel, node_names
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.spaces import Discrete, Pointer


def wiring(network: Network, env: Env) -> dict[str, Any]:
    """A `Model`'s `owners` and `pointer`."""
    owners: tuple[int, ...] = ()
    if env.kind == "multi_agent":
        teams = tuple(map(sorted(set(env.teams)).index, env.teams))
        choices = {"shared": (0,) * len(teams), "per_team": teams, "per_agent": range(len(teams))}
        owners = tuple(choices[network.weights])
    elif network.agent_id or network.weights == "per_agent":
        raise InputError("network.agent_id and per_agent weights need agents that act at once.")
    actions, sets = env.action_space, getattr(env.observation_space, "spaces", {})
    pointer = None
    if isinstance(actions, Pointer) and actions.at in sets:
        pointer = actions.at, actions.n - sets[actions.at].n
    return {"owners": owners if any(owners) or network.agent_id else (), "pointer": pointer}


def check_team(learner: str, env: Env) -> None:
    if env.cooperative:
        return
    cause = "rewards each agent apart" if len(set(env.teams)) == 1 else "has opposing teams"
    cause = "has a single agent" if env.kind == "single_agent" else cause
    raise InputError(f"{learner} needs a team reward, but {type(env.unwrapped).__name__} {cause}.")


def constructive_model(network: Network, env: Env) -> Constructive | None:
    plain = network.memory == "none" and network.head == "auto"
    plain &= not (network.last_action or network.last_reward)
    asked, space, actions = network.encoder == "attention", env.observation_space, env.action_space
    if not asked and not (network.encoder == "auto" and plain and env.kind == "single_agent"):
        return None
    if not plain:
        raise InputError("The attention encoder takes no memory, head, last_action or last_reward.")
    nodes = node_names(space, actions.n) if isinstance(actions, Discrete) else ()
    if not isinstance(actions, Discrete) or not (nodes or is_shop(space)):
        if asked:
            raise InputError(
                "The attention encoder needs a job shop, or observations of `Nodes` with a row for "
                "each action, and otherwise only flags for each action and scalars."
            )
        return None
    network = replace(network, encoder="attention")
    network.check_heads("set_size")
    n = actions.n
    model = AttentionModel(network, n, nodes=nodes) if nodes else OperationsModel(network, n)
    model.check_size(space)
    return model
