"""Which constructive model, if any, a network's settings mean for an environment."""

from dataclasses import replace

from jaxrl_agents.networks.constructive import Constructive
from jaxrl_agents.networks.dispatcher import OperationsModel, is_shop
from jaxrl_agents.networks.pointer import AttentionModel, node_names
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.spaces import Discrete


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
    model = AttentionModel(network, n, nodes) if nodes else OperationsModel(network, n)
    model.check_size(space)
    return model
