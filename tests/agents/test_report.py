import pytest

from jaxrl_agents.report.comparison import load_comparison
from jaxrl_agents.report.page import write_page
from jaxrl_envs import InputError

CSV = """algorithm,task,seed,step,score
NA,007,0,10,0.9
NA,007,0,20,0.2
NA,007,1,20,0.4
$x^,007,0,20,0.5
$x^,007,1,20,0.7
"""


def load(tmp_path, text):
    (tmp_path / "scores.csv").write_bytes(text.encode())
    return load_comparison([tmp_path / "scores.csv"])


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", ").replace("score", "Score"),
        "My results\n\n" + CSV.replace("\n", ",\n,,,,,\n"),
    ],
)
def test_the_final_score_is_the_last_however_the_file_was_saved(text, tmp_path):
    comparison = load(tmp_path, text)
    means = {name: found["mean"].value for name, found in comparison.aggregates.items()}
    assert comparison.tasks == ["007"] and means == pytest.approx({"NA": 0.3, "$x^": 0.6})


def test_a_page_needs_only_scores(tmp_path):
    write_page(load(tmp_path, CSV), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<img") == 2 and "0.300 [0.200, 0.400]" in page
    assert "scores as given" in page and "With 2 runs" in page


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "NA,007,1,20,0.1", "twice: NA on 007, seed 1, step 20"),
        (CSV + "NA,007,2,20,", "not finite: NA on 007, seed 2"),
        (CSV + "NA,008,0,20,1", r"No scores for \$x\^ on 008"),
        (CSV + "NA,007,2,20,high", "line 7: score 'high' is not a number"),
        (CSV + "NA,007,2,20,0,5", "line 7: more cells"),
        (CSV + "NA,007,2.5,20,1", "line 7: seed must be a whole number"),
        (CSV.replace("seed", "run"), "needs a header"),
        (CSV.splitlines()[0], "no scores"),
    ],
)
def test_bad_scores_are_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
