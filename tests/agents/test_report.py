import base64
import csv
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import jaxrl_agents as rl
from jaxrl_agents.report import curves
from jaxrl_envs import InputError

QUICKSTART = Path(__file__).parents[2] / "baselines/quickstart"
SCORES = {"x": {"a": [1, 3], "b": [10, 30]}, "y[p=1,q=2]": {"a": [5], "b": [50]}}
LABELS = ["<b>", "=1+1", r"[$x^ \input{a} _50%|&"]
TASKS = ["*-- ~#", "@<script>"]


def means(report):
    return [found["mean"].value for found in report.aggregates.values()]


def runs(algorithm, task, steps, seeds=2, slope=1):
    rows = [(algorithm, task, s, x, slope * x + s) for s in range(seeds) for x in steps]
    return pd.DataFrame(rows, columns=["algorithm", "task", "seed", "step", "score"])


@pytest.fixture(scope="module")
def awkward():
    tables = [runs(a, t, [0, 5, 9], slope=i - 1) for i, a in enumerate(LABELS) for t in TASKS]
    return rl.compare(*tables, normalize="observed", resamples=100)


def test_each_way_to_normalise_is_applied_and_named():
    for options, expected, words in [
        ({}, [11, 27.5], "as given"),
        ({"normalize": "observed"}, [0.25, 1], "observed range"),
        ({"low": {"a": 1, "b": 0}, "high": {"a": [2, 4], "b": 100}}, [0.35, 1.25], "references"),
    ]:
        report = rl.compare(SCORES, **options)
        assert means(report) == pytest.approx(expected) and words in report.notes[1]
    stated = rl.compare(QUICKSTART, tasks="cartpole", algorithms="ppo")
    final = pd.read_csv(QUICKSTART / "scores.csv").query("task == 'cartpole' and step == 3e5")
    assert means(stated) == pytest.approx([final.query("algorithm == 'ppo'")["score"].mean() / 500])
    assert stated.normalization == "stated" and "its last evaluation" in stated.notes[0]


def test_references_can_say_that_lower_is_better():
    costs = {"x": {"a": np.arange(9)}, "y": {"a": np.arange(9) + 9}}
    assert rl.compare(costs).verdicts[0].winner == "y"
    assert rl.compare(costs, low=20, high=0).verdicts[0].winner == "x"


def test_normalised_scores_are_not_normalised_again():
    given = [{"method": "y", "game": "a", "HNS": 0.5}]
    report = rl.compare({"x": {"a": [30]}}, given, low=10, high=50)
    assert means(report) == [0.5, 0.5] and report.table("means")["y"].tolist() == [30]
    assert "may not be" in rl.compare({"x": {"a": [30]}}, given).warnings[-1]


def test_narrowing_comes_before_the_checks():
    broken = {"z": {"a": [np.nan], "c": [1]}}
    report = rl.compare(SCORES, broken, algorithms="y[p=1,q=2], x", tasks=["b"])
    assert list(report.aggregates) == ["y[p=1,q=2]", "x"] and means(report) == [50, 20]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"low": 1, "high": {"a": 1, "b": 2}}, r"range is zero.* a \(1 to 1\)"),
        ({"normalize": "observed", "algorithms": "y[p=1,q=2]"}, "observed range is zero"),
        ({"low": 0, "high": {"a": 1}}, "no reference .* for b"),
        ({"low": 0, "high": {"a": 1, "b": np.nan}}, "not finite: .* on b"),
        ({"low": "9", "high": "0", "score": "-score"}, "already say which way is better"),
        ({"low": 0}, "both --low and --high"),
        ({"normalize": "stated"}, "No range is stated for a; b"),
        ({"tasks": "a,c"}, "Unknown task 'c'"),
        ({"at_step": 5}, "needs scores with steps"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        rl.compare(SCORES, **options)


def test_warnings_come_only_when_they_apply():
    def warnings(*inputs, **options):
        return " ".join(rl.compare(*inputs, **options).warnings)

    short, long = runs("x", "a", [10, 20], seeds=10), runs("y", "a", [10, 20, 40], seeds=10)
    assert "Unequal budgets: runs end at different steps on a (20 to 40)" in warnings(short, long)
    assert warnings(short, long, at_step=20) == ""
    assert "No run has a score near step 99 on a" in warnings(short, at_step=99)
    assert "Too few runs per task for x (3)" in warnings(runs("x", "a", [1], seeds=3))
    assert "a few tasks decide" in warnings({"a": [1] * 10, "b": [900] * 10})
    with pytest.raises(InputError, match="No score by step 5 for x on a, seed 0"):
        rl.compare(short, at_step=5)


def test_folders_pool_only_the_same_settings(tmp_path):
    shutil.copytree(QUICKSTART, tmp_path, dirs_exist_ok=True)
    pd.read_csv(tmp_path / "scores.csv").eval("seed = seed + 5").to_csv(
        tmp_path / "scores.csv", index=False
    )

    def with_network(setting):
        text = (QUICKSTART / "experiment.yaml").read_text().replace("head: auto", setting)
        (tmp_path / "experiment.yaml").write_text(text)
        return rl.compare(QUICKSTART, tmp_path, tasks="cartpole")

    assert with_network("head: auto").warnings == []
    assert (
        "only some record network.head=auto; network.novel=1"
        in with_network("novel: 1").warnings[0]
    )
    with pytest.raises(InputError, match=r"has another network\.head"):
        with_network("head: mine")


def test_curves_share_a_grid_without_looking_ahead():
    sparse, dense = (np.array([2, 10]), np.array([1, 9])), (np.arange(9), np.arange(9) * 10)
    assert curves.common_grid([sparse, dense]).tolist() == [2, 3, 4, 5, 6, 7, 8, 10]
    found = curves.on_grid([sparse, dense], np.array([2, 6, 10]))
    assert found.tolist() == [[1, 1, 9], [20, 45, 75]]

    table = rl.compare(runs("x", "a", [0, 5, 10]), runs("x", "b", [0, 50, 100])).table(
        "sample_efficiency"
    )
    assert table["Share of each task's steps"].tolist() == [0, 0.5, 1]
    assert table["IQM"].tolist() == [0.5, 28, 55.5]


def test_the_page_stands_alone_and_keeps_labels_as_text(awkward, tmp_path):
    awkward.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for html in (page, awkward._repr_html_()):
        assert "<td>&lt;b&gt;</td>" in html and "<b>" not in html and "<script" not in html
        assert not re.search(r'(src|href)="(?!data:|#)', html)
    images = [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == 6
    for svg in images:
        text = "".join(ElementTree.fromstring(svg).itertext())
        assert all(label in text for label in LABELS)


def test_exports_keep_labels_as_text(awkward, tmp_path):
    awkward.export(tmp_path)
    for name in ("aggregates", "pairs", "profiles", "ranks", "sample_efficiency", "curves"):
        for kind, start in {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}.items():
            assert (tmp_path / f"{name}.{kind}").read_bytes().startswith(start)
    with (tmp_path / "means.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[4] == "'=1+1" and rows[1][:4] == ["'@<script>", "-8.5", "-9.0", "-8.0"]
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "means.md").read_text())
    cells = [
        "".join(c.itertext()) for c in ElementTree.fromstring(html).iter() if c.tag in ("th", "td")
    ]
    assert set(LABELS + TASKS) <= set(cells)
    latex = (tmp_path / "means.tex").read_text()
    assert r"\textless{}b\textgreater{}" in latex and r"\input" not in latex


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no LaTeX")
def test_latex_compiles_and_shows_the_labels(awkward, tmp_path):
    tables = "\n\n".join(awkward.latex(name) for name in ("ranges", "seeds", "pairs", "means"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny"
    (tmp_path / "a.tex").write_text(f"{preamble}\n{tables}\\end{{document}}")
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "text": True}
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], **options)
    text = subprocess.run(["pdftotext", "a.pdf", "-"], **options).stdout
    assert all(label in text for label in ("<b>", "=1+1", "@<script>", r"\input{a}", "50%|&"))


def test_plots_draw_on_the_callers_axes(awkward):
    figure = Figure()
    left, middle, right = figure.subplots(1, 3)
    assert awkward.plot("profiles", left) is left and len(left.lines) == 3
    assert awkward.plot("aggregates", ax=middle, panel="mean") is middle
    bar, mean = middle.patches[0], awkward.aggregates["<b>"]["mean"]
    assert (bar.get_x(), bar.get_width()) == pytest.approx((mean.low, mean.high - mean.low))
    assert [ax.get_title() for ax in awkward.plot("curves", right)] == TASKS
    four = Figure().subplots(2, 2)
    assert awkward.plot("aggregates", four) == list(four.flat)
    figure.draw_without_rendering()
    assert awkward.plot("ranks").figure is not figure
    with pytest.raises(InputError, match="no curves: that takes scores at several steps"):
        rl.compare(SCORES).plot("curves")
