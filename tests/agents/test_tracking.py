"""Weights & Biases, with the real client offline."""

import json
import signal
import struct
import sys
import threading

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

import jaxrl_agents as rl
from jaxrl_agents.experiments import tracking
from jaxrl_agents.experiments.progress import GroupProgress
from jaxrl_envs import InputError
from probes import TINY, Bandit

OPTIONS = {"steps": 256, "seeds": 2, "eval": {"episodes": 4, "points": 4}, "progress": False}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    for name in ("WANDB_DIR", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("wandb")))
    yield
    wandb.teardown()


def train(**options):
    return rl.train(rl.PPO.preset(Bandit(), **TINY), Bandit(), **OPTIONS | options)


def records(path):
    """The client's log is LevelDB's: blocks of 32 KiB, in which records come in fragments."""
    data, at, whole = path.read_bytes(), 7, b""
    while at < len(data):
        if (left := -at % 2**15) < 7:
            at += left
        _, size, kind = struct.unpack_from("<IHB", data, at)
        whole, at = whole + data[at + 7 : at + 7 + size], at + 7 + size
        if kind in (1, 4):
            yield Record.FromString(whole)
            whole = b""


def logged(folder):
    """By run id: its first record, its history, and how each of its parts ended."""
    runs = {}
    for path in sorted(folder.glob("wandb/offline-run-*/*.wandb*")):
        for record in records(path):
            if record.HasField("run"):
                run = runs.setdefault(
                    record.run.run_id, {"run": record.run, "rows": [], "ends": []}
                )
            elif record.HasField("history"):
                items = record.history.item
                run["rows"].append(
                    {i.key or i.nested_key[0]: json.loads(i.value_json) for i in items}
                )
            elif record.HasField("exit"):
                run["ends"].append(record.exit.exit_code)
    return runs


def assert_complete(folder, result):
    runs = logged(folder).values()
    assert len(runs) == 2
    for run in runs:
        config = {item.key: json.loads(item.value_json) for item in run["run"].config.update}
        assert (run["run"].project, run["run"].run_group) == ("study", "ppo on Bandit")
        assert config["agent"]["num_envs"] == 8 and config["env"]["steps"] == 256
        for name, table in {"score": result.scores, "entropy": result.metrics}.items():
            own = table[table["seed"] == config["seed"]]
            found = [(row["_step"], row[name]) for row in run["rows"] if name in row]
            assert found == list(zip(own["step"], own[name], strict=True))
    return [run["ends"] for run in runs]


def test_each_seed_is_one_run_that_a_resume_continues(tmp_path, monkeypatch):
    def interrupt(self, trainer):
        if len(trainer.history.scores) == 2:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GroupProgress, "update", interrupt)
        train(out=tmp_path, wandb="study")
    assert [len(run["rows"]) for run in logged(tmp_path).values()] == [2, 2]
    monkeypatch.setattr(tracking, "MOST_OPEN", 1)
    train(out=tmp_path, wandb="study")
    assert assert_complete(tmp_path, train(out=tmp_path, wandb="study")) == [[255, 0]] * 2


def test_a_client_that_hangs_or_fails_costs_no_training(tmp_path, monkeypatch):
    released = threading.Event()

    def hang(**_):
        released.wait()
        raise wandb.Error("The server is down.")

    with monkeypatch.context() as patch:
        patch.setattr(wandb, "init", hang)
        patch.setattr(tracking, "PATIENCE_SECONDS", 0.2)
        with pytest.warns(UserWarning, match="it does not answer"):
            result = train(out=tmp_path, wandb="study")
        released.set()
        with pytest.warns(UserWarning, match="The server is down. The same command"):
            train(out=tmp_path, wandb="study")
    train(out=tmp_path, wandb="study")
    assert assert_complete(tmp_path, result) == [[0]] * 2


def test_mistakes_stop_it_before_training(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="NAME or TEAM/NAME"):
        train(out=tmp_path, wandb="a/b/c")
    monkeypatch.setitem(sys.modules, "wandb", None)
    with pytest.raises(InputError, match=r"jaxrl-agents\[wandb\]"):
        train(out=tmp_path, wandb="study")
    assert not list(tmp_path.iterdir())
