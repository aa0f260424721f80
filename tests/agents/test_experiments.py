import shutil
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np
import pandas as pd
import pytest
import yaml
from chex import assert_trees_all_equal
from flax import struct

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.parsing import parse_experiment
from jaxrl_agents.experiments.policy_file import save_policy
from jaxrl_agents.storage.files import path_name, write_whole
from jaxrl_agents.storage.syntax import read_yaml, split_settings
from probes import TINY, Constant

FILE = """
steps: 6.4e2
seeds: 2
eval: {episodes: 4, steps: [0, 100, 320]}
envs:
  ../heavy:
    env: pendulum
    settings: {max_steps: 10}
    wrappers: [{randomize: {mass: [1, 2]}}]
    grid: {gravity: [5, 10]}
    algorithms: {"=1+1<b>": {discount: 0.5}}
algorithms:
  "=1+1<b>":
    algorithm: ppo
    num_envs: 8
    rollout_steps: 8
    minibatches: 2
    network: {hidden: [8]}
    grid: {learning_rate: [0, 3e-2]}
"""
FROZEN, MOVING = "=1+1<b>[learning_rate=0]", "=1+1<b>[learning_rate=3e-2]"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_grid_is_one_program_and_its_folder_tells_all(tmp_path):
    file, out = tmp_path / "grid.yaml", tmp_path / "runs" / "grid"
    file.write_text(FILE)
    experiment = parse_experiment(read_yaml(file))
    assert [len(group.job.setups) for group in experiment.groups] == [8]
    assert {cell.agent.discount for cell in experiment.cells} == {0.5}

    result = rl.sweep(file, out=out, progress=False)
    assert sorted(set(result.scores["step"])) == [0, 100, 320, 640]
    assert len(result.scores) == 8 * 4
    kl = result.metrics.groupby("algorithm")["kl"].max()
    assert kl[FROZEN] < 1e-6 < kl[MOVING]

    # Labels stay text, in paths, spreadsheets and the page.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["grid.yaml", "runs"]
    assert len(list(out.glob("policies/*/*/seed?.npz"))) == 8
    assert pd.read_csv(out / "scores.csv")["algorithm"].str.startswith("'=").all()
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "http" not in page

    which = {"algorithm": MOVING, "task": "../heavy[gravity=5]", "seed": 1}
    assert_trees_all_equal(rl.load_policy(out, **which), result.policy(**which))
    with pytest.raises(envs.InputError, match="Choices for seed: 0, 1"):
        rl.load_policy(out, algorithm=MOVING, task=which["task"])

    # The resolved file is the same experiment, and a finished one needs no checkpoints.
    shutil.rmtree(out / "checkpoints")
    again = rl.sweep(out / "experiment.yaml", out=out, progress=False)
    assert again.scores.equals(result.scores) and not (out / "checkpoints").exists()

    before = contents(out)
    file.write_text(FILE.replace("discount: 0.5", "discount: 0.6"))
    with pytest.raises(envs.InputError, match=r"discount is 0\.5 there and 0\.6 here"):
        rl.sweep(file, out=out)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"algorithms": ["pop"]}, "Did you mean 'ppo'"),
        ({"envs": ["cartpole", "acrobat"]}, "Did you mean 'acrobot'"),
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"algorithms": {"ppo": {"learningrate": 1}}}, "Did you mean 'learning_rate'"),
        ({"algorithms": {"ppo": {"memory": "gru"}}}, "Did you mean 'network.memory'"),
        ({"algorithms": {"ppo": {"network": {"memory": "grue"}}}}, "Did you mean 'gru'"),
        ({"algorithms": {"ppo": {"network": "gru"}}}, "must be a Network"),
        ({"algorithms": {"ppo": {"network.hidden": [64, 0]}}}, "at least 1"),
        ({"algorithms": {"ppo": {"discount": 1.5}}}, "'discount' must be at most 1"),
        ({"algorithms": {"ppo": {"epochs": "many"}}}, "'epochs' should be a valid"),
        ({"algorithms": {"ppo": {"minibatches": 7}}}, "minibatches = 7 must divide"),
        ({"algorithms": {"ppo": {"grid": {"clip": 0.1}}}}, "needs a list for 'clip'"),
        ({"algorithms": {"ppo": {"grid": {"clip": [0.1, 0.1]}}}}, "given twice"),
        ({"algorithms": {"ppo": {}, "c": {"algorithm": "ppo", "network.encoder": "conv"}}}, "conv"),
        ({"envs": ["cartpole", "pendulum"], "algorithms": ["pqn"]}, "pendulum: PQN needs discrete"),
        ({"envs": {"tsp": {"score": "-tour_lenght"}}}, "Did you mean 'tour_length'"),
        ({"envs": {"cartpole": {"gravity": 5}}}, "Unknown setting of the task"),
        ({"envs": {"cartpole": {"algorithms": {"pqn": {}}}}}, "Unknown algorithm in the task"),
        ({"envs": []}, "at least one entry under `envs:`"),
        ({"steps": 10}, "steps = 10 must allow"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": [1, 1]}, "seeds must be different"),
        ({"seeds": 10**9}, "may have 100,000 runs"),
        ({"eval": {"episode": 3}}, "Did you mean 'episodes'"),
        ({"env_shards": 3}, "env_shards = 3 must divide"),
        ({"env_shards": 8}, "exceeds JAX's 4 devices"),
    ],
)
def test_a_mistake_is_refused_before_anything_compiles(changes, message, tmp_path, monkeypatch):
    monkeypatch.setattr(jax.stages.Lowered, "compile", None)
    with pytest.raises(envs.InputError, match=message):
        rl.sweep({"envs": ["cartpole"], "algorithms": ["ppo"], **changes}, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for out in (tmp_path, tmp_path / "thesis.tex", tmp_path / "thesis.tex" / "run"):
        with pytest.raises(envs.InputError, match=r"other files|is a file"):
            rl.train(rl.PPO(), envs.make("cartpole"), out=out)
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_experiment(encoding, tmp_path):
    (tmp_path / "a.yaml").write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    assert read_yaml(tmp_path / "a.yaml") == yaml.safe_load(FILE)


def test_a_repeated_key_is_not_lost_silently(tmp_path):
    (tmp_path / "a.yaml").write_text("algorithms:\n  ppo: {}\n  ppo: {clip: 0.1}\n")
    with pytest.raises(envs.InputError, match="'ppo' is given twice at line 3"):
        read_yaml(tmp_path / "a.yaml")


def test_a_metric_can_be_the_score():
    task = {"settings": {"num_cities": 5}, "score": "-tour_length"}
    ppo = {**TINY, "group_size": 1, "network.encoder": "mlp"}
    document = {"envs": {"tsp": task}, "algorithms": {"ppo": ppo}, "steps": 64}
    by_metric = rl.sweep(document, progress=False).scores["score"]
    by_return = rl.sweep({**document, "envs": ["tsp:num_cities=5"]}, progress=False).scores["score"]
    assert by_metric.max() < -1 and by_metric.tolist() == pytest.approx(by_return.tolist())


class Linear(nn.Module):
    network: rl.Network

    @nn.compact
    def __call__(self, obs):
        return nn.Dense(5)(obs)


def test_a_users_class_is_recorded_and_never_imported_on_a_files_word(tmp_path):
    env = envs.make("cartpole")
    agent = rl.PPO(num_envs=8, rollout_steps=8, network=rl.Network(encoder=Linear))
    trained = rl.train(agent, env, steps=64, out=tmp_path, progress=False).policy()
    (name, digest), *_ = read_yaml(tmp_path / "experiment.yaml")["record"]["classes"].items()
    assert name.endswith("test_experiments.Linear") and digest.startswith("sha256:")
    assert "(untuned)" in (tmp_path / "report.html").read_text()
    with pytest.raises(envs.InputError, match="classes="):
        rl.load_policy(tmp_path)
    assert_trees_all_equal(rl.load_policy(tmp_path, classes=[Linear]), trained)


def test_a_damaged_policy_is_named(tmp_path):
    path = tmp_path / "policy.npz"
    save_policy(envs.controller("random", envs.make("pendulum")), path, {})
    for data in (path.read_bytes()[:200], b"", b"text"):
        path.write_bytes(data)
        with pytest.raises(envs.InputError, match="not a saved policy"):
            rl.load_policy(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(RuntimeError), write_whole(tmp_path / "a") as file:
        file.write(b"half")
        raise RuntimeError
    assert list(contents(tmp_path).values()) == [b"old"]


def test_labels_that_differ_get_different_paths():
    labels = ["ppo", "PPO", "p/o", "p_o", "..", "x" * 300, "x" * 301]
    assert len({path_name(label).lower() for label in labels}) == len(labels)


def test_a_new_environment_version_is_a_different_experiment(monkeypatch):
    def identity():
        document = {"envs": "cartpole", "algorithms": "ppo"}
        return record.identity(record.describe(parse_experiment(document)))

    before = identity()
    monkeypatch.setattr(type(envs.make("cartpole")), "version", 2)
    assert list(record.differences(before, identity())) == [
        "env_versions.cartpole is 1 there and 2 here"
    ]


def test_an_array_of_hyperparameters_points_to_grids():
    with pytest.raises(envs.InputError, match="learning_rate must be one number"):
        rl.train(rl.PPO(learning_rate=jax.numpy.ones(3)), envs.make("cartpole"))


NOTEBOOK = """
class Typed(Constant):
    data: object = struct.field(pytree_node=False, default=Path("a.txt"))
    action_space = Discrete(np.int64(2))
    observation_space = Box([0], [9], (1,))

    def reset(self, key):
        return jnp.zeros((0, 2))

    def step(self, key, state, action):
        return state, Outcome(jnp.float32(1), jnp.array(True), jnp.array(False))
"""


def test_an_edited_notebook_class_is_a_different_experiment(tmp_path):
    def train(source, **settings):
        names = {"Constant": Constant, "Outcome": envs.Outcome, "struct": struct, "Path": Path}
        names |= {"np": np, "jnp": jax.numpy, **vars(envs.spaces), "__name__": "__main__"}
        exec(source, names)
        env = names["Typed"](**settings)
        return rl.train(rl.PPO.preset(env, **TINY), env, steps=64, out=tmp_path, progress=False)

    assert train(NOTEBOOK).scores.equals(train("\n\n" + NOTEBOOK).scores)
    with pytest.raises(envs.InputError, match=r"classes\.__main__\.Typed is sha256"):
        train(NOTEBOOK.replace("float32(1)", "float32(100)"))
    with pytest.raises(envs.InputError, match=r"a\.txt there and b\.txt here"):
        train(NOTEBOOK, data=Path("b.txt"))

    (tmp_path / "scores.csv").unlink()
    assert set(train(NOTEBOOK).scores["score"]) == {1}
    (tmp_path / "scores.csv").unlink()
    next(tmp_path.glob("checkpoints/*/*/*/history/metadata")).write_text("damaged")
    with pytest.raises(envs.InputError, match="cannot be read"):
        train(NOTEBOOK)


def test_commas_inside_brackets_belong_to_the_value():
    text = "runs/a:algorithm=ppo[epochs=2,network.hidden=[8, 8]],seed=1"
    assert split_settings(text) == ("runs/a", [text[7:-7], "seed=1"])
