import io
import json
import os
import signal
import subprocess
import sys
import time

import imageio.v3 as imageio
import pandas as pd
import pytest

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms.registry import ALGORITHMS
from probes import TINY, tiny

SMALL = " ".join(f"--set {name}={value}" for name, value in TINY.items())


def test_from_training_to_a_recording(jaxrl, tmp_path):
    task = "cartpole:max_steps=20,gravity=5"
    printed = jaxrl(f"train ppo {task} --steps 6.4e2 --seeds 2 {SMALL} --out run")
    assert "Optimality gap" in printed and "run/report.html" in printed

    summary = json.loads(jaxrl("report run --json"))["algorithms"]["ppo"]
    assert list(summary) == ["iqm", "median", "mean", "optimality_gap"]
    final = pd.read_csv("run/scores.csv").query("step == 640")["score"] / 20
    expected = {"value": final.mean(), "low": final.min(), "high": final.max()}
    assert summary["mean"] == pytest.approx(expected)

    lengths = json.loads(jaxrl("report run --score length --json"))["algorithms"]["ppo"]
    assert lengths["mean"]["value"] == pytest.approx(20 * final.mean())

    means = json.loads(jaxrl(f"eval run {task} --episodes 8 --out scored --json"))
    scores = pd.read_csv("scored/scores.csv")
    assert scores["seed"].tolist() == [0, 1]
    assert means == pytest.approx({"return": scores["score"].mean(), "length": means["return"]})
    (file,) = tmp_path.glob("run/policies/ppo/*/seed1.npz")
    single = json.loads(jaxrl(f"eval {file} {task} --episodes 8 --json"))
    assert single["return"] == scores["score"][1]

    assert "Choices for seed: 0, 1" in jaxrl(f"play run {task} --out a.gif", 2)
    played = json.loads(jaxrl(f"play run:seed=1 {task} --out a.gif --json"))
    assert played["return"] == played["length"]
    assert len(imageio.imread("a.gif", index=None)) > 3

    jaxrl(f"train ppo {task} --steps 640 --seeds 2 {SMALL} --set clip=0.1 --out clipped")
    assert "has another clip in clipped" in jaxrl("report run clipped", 2)
    both = "report run clipped:algorithm=clipped --at-step 3.2e2 --export paper --json"
    assert json.loads(jaxrl(both))["verdicts"][0]["second"] == "clipped"
    assert "& 320 &" in (tmp_path / "paper/tasks.tex").read_text()
    assert "different experiment" in jaxrl(f"train pqn {task} --out run", 2)
    assert "already holds scores" in jaxrl(f"eval random {task} --out run", 2)
    assert "built for observations" in jaxrl("eval run acrobot", 2)
    assert "Cannot start from" in jaxrl(f"train ppo {task} --init run:seed=0 --out other", 2)
    assert not (tmp_path / "other").exists()


def test_list_and_controllers(jaxrl):
    assert json.loads(jaxrl("list --json")) == {
        "envs": envs.names(),
        "algorithms": ALGORITHMS.names(),
    }
    means = json.loads(jaxrl("eval nearest_neighbor tsp:num_cities=10 --json"))
    assert means["length"] == 10 and means["tour_length"] == pytest.approx(-means["return"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train ppo cartpol", "Did you mean 'cartpole'"),
        ("train ppo cartpole --set learning_rate", "Expected KEY=VALUE"),
        ("train ppo cartpole --set learning_rate=-1", "at least 0"),
        ("train ppo cartpole --steps lots", "steps should be a valid"),
        ("train ppo tsp:num_citis=5", "Did you mean 'num_cities'"),
        ("train pqn pendulum", "PQN needs discrete actions"),
        ("train no_module.Agent cartpole", "Cannot import"),
        ("sweep absent.yaml", "Cannot read absent.yaml"),
        ("report absent", "Cannot read absent"),
        ("report absent --out a.pdf", "must end in .html"),
        ("train ppo cartpole --wandb a:b", "NAME or TEAM/NAME"),
        ("eval randon cartpole", "Did you mean 'random'"),
        ("eval nearest_neighbor cartpole", "plays tsp"),
        ("eval random cartpole --episodes 0", "episodes must be from 1"),
        ("play random cartpole --out a.mp4", "must end in .gif"),
    ],
)
def test_a_mistake_exits_with_one_message(command, message, jaxrl, tmp_path):
    error = jaxrl(command, 2)
    assert message in error and error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_a_run_that_resumes(tmp_path):
    """In a process of its own, which also makes each core a device."""
    command = [sys.executable, "-m", "jaxrl_agents.cli", "train", "pqn", "cartpole", "--seeds", "2"]
    command += [*SMALL.split(), "--steps", "1e6", "--json"]
    options = {"cwd": tmp_path, "text": True, "env": {**os.environ, "JAX_PLATFORMS": "cpu"}}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as process:
        while not list(tmp_path.glob("runs/*/experiment.yaml")) and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert "The same command resumes" in process.stderr.read()
    assert process.returncode == 130
    (folder,) = tmp_path.glob("runs/*")
    assert list(folder.glob("checkpoints/pqn/cartpole/*"))

    done = subprocess.run(command, capture_output=True, check=True, **options)
    assert "pqn" in json.loads(done.stdout)["algorithms"] and "steps/s" in done.stderr
    assert pd.read_csv(folder / "scores.csv")["step"].max() == 10**6
    if len(os.sched_getaffinity(0)) > 1:
        assert "runs: 2" in (folder / "experiment.yaml").read_text()


def test_a_searcher_trains_and_meets_others_in_the_arena(jaxrl):
    settings = " ".join(f"--set {name}={value}" for name, value in tiny(rl.AlphaZero).items())
    jaxrl(f"train alphazero tic_tac_toe --steps 128 --seeds 2 {settings} --out run")
    command = "arena tic_tac_toe random run:simulations=0 --games 20"
    result = json.loads(jaxrl(f"{command} --json"))
    assert set(result["ratings"]) == {"random", *(f"run:simulations=0,seed={i}" for i in (0, 1))}
    assert sum(rating["value"] for rating in result["ratings"].values()) == pytest.approx(
        0, abs=1e-6
    )
    assert len(result["pairs"]) == 3 and "Mean return" in jaxrl(command)
    assert "simulations must be from 0" in jaxrl("arena tic_tac_toe run:simulations=-1", 2)
    assert "built for observations" in jaxrl("arena hex random run", 2)


def test_a_person_plays_in_the_terminal(jaxrl, monkeypatch):
    cells = [f"{column}{row}" for row in "123" for column in "ABC"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(["z9", "moves", *cells * 5])))
    printed = jaxrl("play random tic_tac_toe --human 1 --seed 3")
    assert "'z9' is no legal move" in printed and "random plays" in printed
    assert "Your return is" in printed.splitlines()[-1]
    monkeypatch.setattr(sys, "stdin", io.StringIO("bet\n"))
    printed = jaxrl("play random kuhn_poker --human 0 --seed 0")
    assert printed.count("Your card") == 1 and "Your return is" in printed
    assert "Your return" not in jaxrl("play random kuhn_poker --human 0")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("arena cartpole random random", "given twice"),
        ("arena cartpole random", "needs a game for two"),
        ("arena hex random", "2 to 100 policies"),
        ("play random hex", "either --out FILE.gif, or --human"),
        ("play random hex --human 2", "seat from 0 to 1"),
        ("play random cartpole --human 0", "needs a turn-based game"),
    ],
)
def test_mistakes_in_games_are_named(jaxrl, command, message):
    assert message in jaxrl(command, 2)
