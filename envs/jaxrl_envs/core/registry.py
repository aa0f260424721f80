"""Names for environments and controllers. A new one needs one line here."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jaxrl_envs.core.errors import InputError, unknown

if TYPE_CHECKING:
    from jaxrl_envs.core.env import Env
    from jaxrl_envs.core.policy import Policy


def import_path(named: Any) -> str:
    """`module.Name` for a class or function."""
    return f"{named.__module__}.{named.__qualname__}"


class Registry:
    """Classes by name, imported on first use. A user's own class goes by `module.Class`."""

    def __init__(self, what: str, base: str, paths: Mapping[str, str]) -> None:
        self._what, self._base, self._paths = what, base, paths

    def names(self) -> list[str]:
        return sorted(self._paths)

    def load(self, name: str) -> Any:
        if not isinstance(name, str) or (name not in self._paths and "." not in name):
            raise unknown(self._what, name, self._paths)
        try:
            cls = pkgutil.resolve_name(self._paths.get(name, name))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"Cannot import the {self._what} {name!r}: {error}.") from error
        base = pkgutil.resolve_name(self._base)
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise InputError(f"The {self._what} {name!r} is not a subclass of {base.__name__}.")
        return cls

    def name_of(self, cls: type) -> str:
        """The registered name of exactly this class, or else its import path."""
        path = import_path(cls)
        return next((name for name, known in self._paths.items() if known == path), path)

    def nearest(self, cls: type) -> str | None:
        """The name of the class or of its nearest registered ancestor."""
        return next((n for n in map(self.name_of, cls.__mro__) if n in self._paths), None)


ENVS = Registry(
    "environment",
    "jaxrl_envs.core.env.Env",
    {
        "acrobot": "jaxrl_envs.control.acrobot.Acrobot",
        "asterix": "jaxrl_envs.games.arcade.asterix.Asterix",
        "autoencode": "jaxrl_envs.memory.cards.Autoencode",
        "bin_pack": "jaxrl_envs.combinatorial.bin_pack.BinPack",
        "breakout": "jaxrl_envs.games.arcade.breakout.Breakout",
        "cartpole": "jaxrl_envs.control.cartpole.CartPole",
        "chess": "jaxrl_envs.games.chess.game.Chess",
        "color_cubes": "jaxrl_envs.memory.color_cubes.ColorCubes",
        "connect_four": "jaxrl_envs.games.connect_four.ConnectFour",
        "count_recall": "jaxrl_envs.memory.cards.CountRecall",
        "cvrp": "jaxrl_envs.combinatorial.cvrp.CVRP",
        "dark_room": "jaxrl_envs.memory.dark_room.DarkRoom",
        "foraging": "jaxrl_envs.multi_agent.foraging.Foraging",
        "freeway": "jaxrl_envs.games.arcade.freeway.Freeway",
        "game_2048": "jaxrl_envs.games.game_2048.Game2048",
        "go": "jaxrl_envs.games.go.Go",
        "graph_coloring": "jaxrl_envs.combinatorial.graph_coloring.GraphColoring",
        "hex": "jaxrl_envs.games.hex.Hex",
        "job_shop": "jaxrl_envs.combinatorial.job_shop.JobShop",
        "key_to_door": "jaxrl_envs.memory.dark_room.KeyToDoor",
        "knapsack": "jaxrl_envs.combinatorial.knapsack.Knapsack",
        "kuhn_poker": "jaxrl_envs.games.poker.KuhnPoker",
        "leduc_poker": "jaxrl_envs.games.poker.LeducPoker",
        "maze": "jaxrl_envs.combinatorial.maze.Maze",
        "mountain_car": "jaxrl_envs.control.mountain_car.MountainCar",
        "mountain_car_continuous": "jaxrl_envs.control.mountain_car.MountainCarContinuous",
        "mpe_reference": "jaxrl_envs.multi_agent.mpe.talk.Reference",
        "mpe_speaker_listener": "jaxrl_envs.multi_agent.mpe.talk.SpeakerListener",
        "mpe_spread": "jaxrl_envs.multi_agent.mpe.spread.Spread",
        "mpe_tag": "jaxrl_envs.multi_agent.mpe.tag.Tag",
        "othello": "jaxrl_envs.games.othello.Othello",
        "overcooked": "jaxrl_envs.multi_agent.overcooked.Overcooked",
        "pendulum": "jaxrl_envs.control.pendulum.Pendulum",
        "repeat_first": "jaxrl_envs.memory.cards.RepeatFirst",
        "repeat_previous": "jaxrl_envs.memory.cards.RepeatPrevious",
        "rule_grid": "jaxrl_envs.memory.rule_grid.RuleGrid",
        "seaquest": "jaxrl_envs.games.arcade.seaquest.Seaquest",
        "smax": "jaxrl_envs.multi_agent.smax.game.SMAX",
        "snake": "jaxrl_envs.combinatorial.snake.Snake",
        "sokoban": "jaxrl_envs.combinatorial.sokoban.Sokoban",
        "space_invaders": "jaxrl_envs.games.arcade.space_invaders.SpaceInvaders",
        "sudoku": "jaxrl_envs.combinatorial.sudoku.Sudoku",
        "t_maze": "jaxrl_envs.memory.t_maze.TMaze",
        "tic_tac_toe": "jaxrl_envs.games.tic_tac_toe.TicTacToe",
        "tsp": "jaxrl_envs.combinatorial.tsp.TSP",
        "warehouse": "jaxrl_envs.multi_agent.warehouse.Warehouse",
    },
)

CONTROLLERS = Registry(
    "controller",
    "jaxrl_envs.core.policy.Policy",
    {
        "dsatur": "jaxrl_envs.combinatorial.graph_coloring.DSATUR",
        "fdd_mwkr": "jaxrl_envs.combinatorial.dispatch_rules.FDDMWKR",
        "first_fit": "jaxrl_envs.combinatorial.bin_pack.FirstFit",
        "greedy": "jaxrl_envs.combinatorial.knapsack.Greedy",
        "mopnr": "jaxrl_envs.combinatorial.dispatch_rules.MOPNR",
        "mwkr": "jaxrl_envs.combinatorial.dispatch_rules.MWKR",
        "nearest_neighbor": "jaxrl_envs.combinatorial.routing_rules.NearestNeighbor",
        "random": "jaxrl_envs.core.policy.RandomPolicy",
        "savings": "jaxrl_envs.combinatorial.routing_rules.Savings",
        "shortest_path": "jaxrl_envs.combinatorial.maze.ShortestPath",
        "spt": "jaxrl_envs.combinatorial.dispatch_rules.SPT",
    },
)

WRAPPERS = Registry(
    "wrapper",
    "jaxrl_envs.wrappers.base.Wrapper",
    {
        "entity_dropout": "jaxrl_envs.wrappers.entity_dropout.EntityDropout",
        "randomize": "jaxrl_envs.wrappers.randomize.Randomize",
        "trials": "jaxrl_envs.wrappers.trials.Trials",
        "versus": "jaxrl_envs.wrappers.versus.Versus",
    },
)


def names() -> list[str]:
    """The ids that `make` knows."""
    return ENVS.names()


def make(id: str, /, **settings: Any) -> "Env":
    """The environment `id` with `settings` checked, and floats cast to float32."""
    from jaxrl_envs.core.settings import configure

    env: Env = configure(ENVS.load(id), settings)
    if found := env.from_files():
        for name in sorted(found.keys() & settings.keys()):
            if (given := getattr(env, name)) != found[name]:
                raise InputError(f"The file has {name} = {found[name]}, not {given}.")
        env = env.replace(**found)
    env.validate()
    return env


def controller(name: str, env: "Env") -> "Policy":
    """A policy for `env` that needs no training, such as `random`."""
    cls = CONTROLLERS.load(name)
    policy: Policy = cls.create(env) if hasattr(cls, "create") else cls()
    policy.check(env)
    return policy
