"""What a table says beside its numbers: stars, margins, and what had no effect or has changed."""

import json
from pathlib import Path

import pytest

FIXED = "--dataset demo --split-seed 0"


def stars(lpcli, command="report"):
    document = lpcli(f"{command} --json").json
    starred = [cell["model"] for cell in document["cells"] if cell["significant"]]
    return starred, " ".join(document["tables"][0]["caption"])


def test_a_stochastic_model_needs_three_seeds_for_a_star_on_one_split(lpcli):
    lpcli(f"train pa {FIXED}")
    lpcli(f"train gcn {FIXED} --seeds 2 --set epochs=40")
    starred, caption = stars(lpcli)
    assert (starred, "needs 3 seeds" in caption) == ([], True)
    lpcli(f"train gcn {FIXED} --seeds 3 --set epochs=40")
    assert stars(lpcli)[0] == ["gcn"]


def test_no_star_is_given_where_a_rival_has_not_run(lpcli):
    Path("mine.yaml").write_text("columns: [demo]\nrows: [ppr, pa, stack]")
    assert stars(lpcli, "suite run mine.yaml --model ppr --model pa")[0] == ["ppr"]
    starred, caption = stars(lpcli, "report --suite mine.yaml")
    assert (starred, "a row has no score" in caption) == ([], True)


def test_a_verdict_shows_its_margin(lpcli):
    Path("mine.yaml").write_text(
        "source: a paper\nseeds: 3\ncolumns: [demo]\nrows: [{model: aa, published: {demo: 99}}]"
    )
    [cell] = lpcli("suite run mine.yaml --json").json["cells"]
    assert 2 * cell["std"] < cell["margin"] < -cell["published_difference"]
    assert "< 99" in lpcli("report --suite mine.yaml").text
    page = lpcli("report --suite mine.yaml --format html").out
    assert f"± {100 * cell['margin']:.2f}: below" in page


def test_a_variant_that_changes_nothing_says_so(lpcli):
    command = "ablate gcn --set epochs=3 --vary features=true,false --dataset"
    assert "features=false: no effect on lesmis" in lpcli(command, "lesmis").text
    assert not any(cell["no_effect"] for cell in lpcli(command, "demo", "--json").json["cells"])


def test_evaluate_says_when_its_figures_differ_from_the_stored_ones(lpcli):
    [run] = lpcli("train aa --dataset lesmis --json").json["runs"]
    assert "differ" not in lpcli("evaluate", run["path"]).err
    record = json.loads((path := Path(run["path"], "run.json")).read_text())
    record["result"]["test"]["auc"], record["provenance"]["numpy"] = 0.99, "1.0"
    path.write_text(json.dumps(record))
    outcome = lpcli("evaluate --json", run["path"])
    assert outcome.json["mean"] == run["test"]
    assert "where the stored run has 99.00. When it was made, numpy was 1.0" in outcome.err


MODEL = """
import importlib, sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parent.parent / "shared"))
from lpcli.models.base import Model
{top}

class Mine(Model):
    def scorer(self, graph):
        {inside}
        return lambda pairs: knobs.SIGN * graph.degrees[pairs].prod(axis=1)
"""


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("from toolbox import knobs", "pass"),
        ("", "import toolbox.knobs as knobs"),
        ("knobs = importlib.import_module('toolbox.knobs')", "pass"),
    ],
    ids=["at the top", "in a function", "by importlib"],
)
def test_an_edit_in_another_folder_makes_new_runs(lpcli, monkeypatch, top, inside):
    monkeypatch.syspath_prepend("nowhere")  # so that the model's own change to the path is undone
    for folder in ("models", "shared/toolbox"):
        Path(folder).mkdir(parents=True)
    Path("models/mine.py").write_text(MODEL.format(top=top, inside=inside))
    Path("mine.yaml").write_text("columns: [lesmis]\nrows: [models/mine.py:Mine]")
    (knobs := Path("shared/toolbox/knobs.py")).write_text("SIGN = +1")
    [first] = lpcli("suite run mine.yaml --json").json["cells"]
    [run] = Path("runs").glob("mine*")
    assert "Reusing" in lpcli("suite run mine.yaml").err
    lpcli(f"predict {run} --top 1")

    knobs.write_text("SIGN = -1")
    assert "has changed" in lpcli(f"predict {run} --top 1", status=2).err
    assert "earlier version of the model's code" in lpcli("report --suite mine.yaml").err
    [second] = lpcli("suite run mine.yaml --json").json["cells"]
    assert second["mean"] == pytest.approx(1 - first["mean"])


def test_a_suite_says_that_it_passes_over_runs_on_an_earlier_file(lpcli):
    Path("mine.yaml").write_text("columns: [links.csv]\nrows: [aa]")
    for size in (60, 61):
        Path("links.csv").write_text("".join(f"{i},{i // 2}\n" for i in range(1, size)))
        err = lpcli("suite run mine.yaml").err
        assert ("1 run of aa from an earlier version of the data" in err) == (size == 61)
