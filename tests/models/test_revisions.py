"""A new revision of a model stops its runs from being reused, never from being opened."""

import json
from pathlib import Path

import pytest

from lpcli.runs.run_folder import read_run


def move_revision(folder, steps):
    """Make a run look as if another revision had written it, and return its new folder."""
    folder = Path(folder)
    record = json.loads((folder / "run.json").read_text())
    record["spec"]["setup"]["revision"] += steps
    (folder / "run.json").write_text(json.dumps(record))
    return folder.rename(folder.with_name(read_run(folder).spec.name))


def test_a_run_of_an_earlier_revision_predicts_and_evaluates_as_it_did(lpcli):
    [run] = lpcli("train ra --dataset lesmis --json").json["runs"]
    before = lpcli("predict --top 5 --json", run["path"]).json["predictions"]
    earlier = move_revision(run["path"], -1)
    assert lpcli("predict --top 5 --json", earlier).json["predictions"] == before
    assert lpcli("evaluate --json", earlier).json["runs"][0]["test"] == run["test"]
    lpcli("evaluate --negatives hard", earlier)


@pytest.mark.parametrize("command", ["predict --top 5", "evaluate"])
def test_a_run_of_a_later_revision_is_refused(lpcli, command):
    [run] = lpcli("train ra --dataset lesmis --json").json["runs"]
    later = move_revision(run["path"], +1)
    assert "Upgrade lpcli" in " ".join(lpcli(command, later, status=2).err.split())


def test_runs_of_two_revisions_never_share_a_cell(lpcli):
    for run in lpcli("train ra --dataset lesmis --seeds 2 --json").json["runs"]:
        move_revision(run["path"], -1)
    assert "Reusing" not in lpcli("train ra --dataset lesmis --seeds 3").err
    cells = lpcli("report --json").json["cells"]
    assert {cell["label"]: cell["n"] for cell in cells} == {"ra": 3, "ra revision=0": 2}

    Path("mine.yaml").write_text("seeds: 3\ncolumns: [lesmis]\nrows: [ra]")
    outcome = lpcli("report --suite mine.yaml --json")
    assert [cell["n"] for cell in outcome.json["cells"]] == [3]
    assert "Passing over 2 runs of ra" in " ".join(outcome.err.split())


@pytest.mark.slow
def test_predict_trains_again_where_its_run_is_of_an_earlier_revision(lpcli):
    command = "predict --dataset lesmis --top 3 --json"
    first = lpcli(command).json["run"]
    assert "Reusing the run" in lpcli(command).err
    move_revision(first, -1)
    outcome = lpcli(command)
    assert "Reusing" not in outcome.err
    assert outcome.json["run"] == first
