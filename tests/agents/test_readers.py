"""The same scores in every form that people keep them in."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import jaxrl_agents as rl
from jaxrl_envs import InputError
from jaxrl_envs.core import files

SCORES = {"NA": {"007": [0.5, 1500.25], "é": [-3.0]}, "b": {"007": [2.0], "é": [4.0, 5.0]}}
RUNS = [(a, t, s, x) for a in SCORES for t in SCORES[a] for s, x in enumerate(SCORES[a][t])]
LONG = "algorithm,task,seed,score\n" + "".join(",".join(map(str, run)) + "\n" for run in RUNS)
CURVES = [{"method": a, "task": t, "xs": [s, 9], "ys": [7, x]} for a, t, s, x in RUNS]
STEPS = "algorithm,task,seed,step,score\na,t,0,10,9\na,t,0,20,2\na,t,1,20,4\n"


def marl_eval():
    tasks = {}
    for algorithm, task, seed, score in RUNS:
        tasks.setdefault(task, {}).setdefault(algorithm, {})[f"seed_{seed}"] = {
            "step_10": {"step_count": 20, "return": [7, 9], "win_rate": [0.5]},
            "STEP_9": {"step_count": 10, "return": [1], "win_rate": [0.25]},
            "absolute_metrics": {"return": [score - 1, score + 1], "win_rate": [1]},
        }
    return json.dumps({"env": tasks})


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(texts, **options):
    for name, text in texts.items():
        with (gzip.open if name.endswith(".gz") else open)(name.partition(":")[0], "wb") as file:
            file.write(text.encode())
    return rl.compare(*texts, **options)


def plain(report):
    return {a: {t: sorted(x) for t, x in tasks.items()} for a, tasks in report.scores.items()}


FORMS = {
    "long": {"a.csv": LONG},
    "windows": {"a.CSV": "\ufeff" + LONG.replace("\n", "\r\n")},
    "tabs": {"a.tsv.gz": LONG.replace(",", "\t")},
    "decimal commas": {"a.csv": LONG.replace(",", ";").replace(".", ",").replace("1500", "1.500")},
    "thousands": {"a.csv": LONG.replace("1500.25", '"1,500.25"')},
    "typed": {"a.txt": LONG.replace(",", ", ").replace("task", "Env ID").replace("seed", "RUN")},
    "title": {"a.csv": "Score, by task\n\n" + LONG.replace("\n", ",\n,,,,,\n")},
    "joined": {"a.csv": LONG.replace("b,007", "algorithm,task,seed,score\nb,007")},
    "decomposed": {"a.csv": LONG.replace("b,é", "b,e\u0301")},
    "index": {"a.csv": pd.DataFrame(RUNS, None, ["algo", "game", "seed", "return"]).to_csv()},
    "no seeds": {"a.csv": "agent,task,final\n" + "".join(f"{a},{t},{x}\n" for a, t, _, x in RUNS)},
    "task columns": {"NA.csv": "Mine\n007,é\n0.5,-3\n1500.25,\n", "b.csv": ",007,é\n0,2,4\n1,,5"},
    "run columns": {
        "NA.csv": ",0,1\n007,.5,1500.25\né,-3",
        "b.csv": "task,run 1,run 2\n007,2\né,4,5",
    },
    "algorithm columns": {"a.csv": "task,NA,b\n007,0.5,2\n007,1500.25,\né,-3,4\né,,5"},
    "step columns": {
        "a.csv": "algo,task,seed,10,20\n" + "".join(f"{a},{t},{s},7,{x}\n" for a, t, s, x in RUNS)
    },
    "by file name": {f"{name}.json": json.dumps(tasks) for name, tasks in SCORES.items()},
    "named": {"x.json:algorithm=NA": json.dumps(SCORES["NA"]), "b.json": json.dumps(SCORES["b"])},
    "nested": {"a.json": json.dumps(SCORES)},
    "records": {
        "a.json": pd.DataFrame(RUNS, None, ["algo", "game", "seed", "ys"]).to_json(orient="records")
    },
    "columns": {
        "a.json": json.dumps(pd.DataFrame(RUNS, None, LONG.split()[0].split(",")).to_dict("list"))
    },
    "curves": {"a.json.gz": json.dumps(CURVES)},
    "lines": {"a.jsonl": "\n".join(map(json.dumps, CURVES)) + "\n"},
    "marl-eval": {"a.json": marl_eval()},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(form):
    assert plain(read(FORMS[form])) == SCORES


def test_data_is_never_taken_for_the_header():
    assert plain(read({"a.csv": "x,y\n,5\n1,6\n,7"})) == {"a": {"x": [1], "y": [5, 6, 7]}}
    with pytest.raises(InputError, match="line 2: name 'walk' is not a number"):
        read({"a.csv": "name,x\nwalk,1\nrun,2\n3,4"})


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.json", '{"walk": [1], "run": [2]}', {"a": {"walk": [1], "run": [2]}}),
        ("a.csv", "walk,run\n1,2.5\n1,4", {"a": {"walk": [1, 1], "run": [2.5, 4]}}),
        ("a.csv", "walk,run\n5,1\n6,2", {"a": {"walk": [5, 6]}}),
        ("a.csv", "Atari, 100k steps, 5 seeds\nx,y\n1,2", {"a": {"x": [1], "y": [2]}}),
        ("a.csv", "index,x,y\n0,1,2", {"a": {"x": [1], "y": [2]}}),
        ("a.csv", ",0,1\n0,1,2\n1,3,4", {"a": {"0": [1, 3], "1": [2, 4]}}),
        ("a.csv:columns=algorithm", "seed,x,y\n0,1,2", {"x": {"a": [1]}, "y": {"a": [2]}}),
        ("a.csv:columns=step", "task,1000,2000\nt,1,2", {"a": {"t": [2]}}),
        ("a.csv:columns=seed", "Step,p,p__MIN,q\n1,1,0,2\n2,3,0,4", {"a": {"task": [3, 4]}}),
        ("a.json", '{"task": {"0": "t"}, "score": {"0": 3}}', {"a": {"t": [3]}}),
        ("a.json:score=-score", '{"t": [1]}', {"a": {"t": [-1]}}),
    ],
)
def test_layouts_that_look_alike(name, text, expected):
    assert plain(read({name: text})) == expected


def test_python_objects_are_inputs_too():
    frame = pd.DataFrame(RUNS, columns=["algorithm", "task", "seed", "score"])
    for scores in (SCORES, frame, frame.set_index(["task", "seed"])):
        assert plain(rl.compare(scores)) == SCORES
    array = np.random.default_rng(0).random((4, 12))
    report = rl.compare({"a": array, "b": array.tolist()}, low=0, high=np.full(12, 2))
    assert report.aggregates["a"] == report.aggregates["b"] == rl.stats.aggregate(array / 2)


def test_what_a_reader_assumes_is_said():
    report = read(FORMS["algorithm columns"])
    assert "a column for each algorithm" in report.notes[-1]
    assert "line 3, b; 5, NA" in report.warnings[-1]
    pooled = read({"a.csv": "task,epoch,score\nt,1,5\nt,2,6"})
    assert (
        "differ in epoch" in pooled.warnings[-1] and "Not used from a.csv: epoch." in pooled.notes
    )
    assert "absolute metric" in read(FORMS["marl-eval"]).notes[0]


def test_the_final_score_follows_the_options():
    def final(texts, **options):
        return next(iter(next(iter(plain(read(texts, **options)).values())).values()))

    assert final({"a.csv": STEPS}) == [2, 4]
    assert final({"a.csv": STEPS + "a,t,1,12,6"}, at_step=15) == [6, 9]
    assert final({"a.csv": STEPS + "a,t,1,12,6"}, last=2) == [5, 5.5]
    assert final({"a.csv": STEPS}, score="-Score") == [-4, -2]
    assert final(FORMS["marl-eval"], last=1) == [8, 8]
    assert final(FORMS["marl-eval"], score="win_rate", at_step=10) == [0.25, 0.25]


def test_tasks_match_across_inputs_but_never_within_one():
    theirs = '{"atari_bank_heist": [3], "atari_pong": [4]}'
    report = read({"a.json": '{"BankHeist": [1], "Pong": [2]}', "b.json": theirs})
    assert plain(report)["b"] == {"BankHeist": [3], "Pong": [4]}
    assert any("atari_bank_heist as BankHeist" in note for note in report.notes)
    assert "kept apart: Pong; pong" in rl.compare({"Pong": [1], "pong": [2]}).warnings[-1]
    with pytest.raises(InputError, match="No scores for a on g=5"):
        rl.compare({"a": {"g=-5": [1]}}, {"b": {"g=5": [1]}})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.csv",
            STEPS + "a,t,1.0,20,1",
            r"twice: a on t, seed 1, step 20 \(a.csv, line 4\).* line 5",
        ),
        ("a.csv", STEPS + "a,t,2,20,", r"not finite: a on t, seed 2, step 20 \(a.csv, line 5"),
        ("a.csv", STEPS + "a,t,0,5,NaN", "not finite: a on t, seed 0, step 5"),
        ("a.csv", STEPS + "b,u,0,20,1", "No scores for a on u, nor for b on t"),
        ("a.csv", STEPS + "a,t,2,20,high", "line 5: score 'high' is not a number"),
        ("a.csv", STEPS + "a,t,2,20,0,5", "line 5: more cells"),
        ("a.csv", STEPS + 'a,t,2,20,"1,234"', "line 5: score '1,234' may have decimals or"),
        ("a.csv", STEPS + "a,t,1,,3", "line 5: no step"),
        ("a.csv", STEPS + "a,,1,5,3", "line 5: no task"),
        ("a.csv", STEPS.splitlines()[0], "no scores in a.csv"),
        ("a.csv", "", "is empty"),
        ("a.csv", "1,2\n3,4", "needs a header"),
        ("a.csv", "task,return,reward\nt,1,2", "any of return; reward. Choose with --score"),
        ("a.csv", "task,mean,std\nt,1,2", "need each run's score"),
        ("a.csv", "x,y\n1,\n2,", "no score for y"),
        ("a.csv", "task,env_version,score\nt,1,5\nt,2,5", "versions '1' and '2' of t"),
        ("a.csv:score=win", STEPS, "Unknown score in a.csv: 'win'"),
        ("a.csv:label=x", STEPS, "Choices: algorithm, columns, normalized, score"),
        ("a.csv", "task,Mean\nPong,1\nMean,1", r"summaries \(Mean\)"),
        ("a.csv", STEPS + 'a,t,2,20,"3\na,t,3,20,4', "quotes from line 5 on"),
        ("a.csv", "task;score\nt;950\nt;1.020", "line 3: 1.020 may have decimals or thousands"),
        ("a.csv", "task score\nt 5", "must be separated by"),
        ("a.csv", "task,lr,score\nt,1,5\nt,1,6\nt,2,7\nt,2,8", "pooled as runs despite lr"),
        ("a.csv", "task,1000,2000\nt,1,2", "may be seeds or steps. Write a.csv:columns=seed"),
        ("a.csv", ",x,y\n1000,1,2\n2000,3,4", "may be seeds or steps"),
        ("a.csv", "walk,run\n800,300\n810,320", "may hold seeds or a task's scores"),
        ("a.json", '{"t": {"1000": 1, "2000": 2}}', "may be seeds or steps"),
        ("a.json", '{"t": {"mean": 1, "std": 2}}', "summaries"),
        ("a.json", '[{"task": "t", "epochs": [1, 2], "ys": [1, 2]}]', "despite epochs"),
        ("a.json:score=win", '{"t": [1]}', "one unnamed score, not 'win'"),
        ("a.json", '{"t": [1, null]}', "not finite: a on t, seed 1"),
        ("a.json", '{"t": [1, true]}', "t, run 1: True is not a number"),
        ("a.json", '{"t": [1], "u": []}', "no scores for u"),
        ("a.json", '{"t": [1], "t": [2]}', "'t' twice"),
        ("a.json", '{"t": [1],\n}', "not valid JSON"),
        ("a.json", "[1, 2]", "list of records"),
        ("a.json", '[{"task": "t", "xs": [1, 2], "ys": [1]}]', "record 1: the steps and scores"),
        ("a.json", '[{"task": "t", "score": 1}, {"task": "t"}]', r"not finite.*record 2"),
    ],
)
def test_bad_scores_are_named(name, text, message):
    with pytest.raises(InputError, match=message):
        read({name: text})


def test_versions_must_agree_between_inputs():
    text = "task,env_version,score\nt,{},5"
    with pytest.raises(InputError, match=r"t has another version in b.csv \(2\) than in a.csv"):
        read({"a.csv": text.format(1), "b.csv": text.format(2)})


def test_a_file_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MB"):
        read({"a.csv.gz": LONG + "\n" * 2**20})
