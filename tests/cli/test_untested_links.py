"""Held-out links that are not tested are counted, with the reason, wherever a score is shown."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.io.own_files import ratings, write

SAID = "24 of the 30 {} are not tested: 24 with an end that has no link in the model's input."


@pytest.fixture
def cold_start(lpcli):
    """A log whose latest 30 ratings come, but for 6, from users who are new."""
    rows = [
        (f"new{time}" if time >= 276 else f"u{user}", f"i{item}", time)
        for time, (user, item) in enumerate(ratings())
    ]
    return f"{write('cold.csv', rows, 'user,item,timestamp')} --bipartite"


@pytest.mark.parametrize("options", ["", "--negatives all", "--negatives hard --negative-ratio 3"])
def test_prepare_says_how_many_links_are_not_tested_and_why(lpcli, cold_start, options):
    assert SAID.format("test links") in lpcli(f"prepare {cold_start} {options}").text
    split = lpcli(f"prepare {cold_start} {options} --json").json["split"]
    assert split["test_coverage"] == {"tested": 6, "untested": {"no_input_link": 24}}
    assert split["test_with_unseen_end"] == 24


def test_the_run_records_them_and_every_table_says_so(lpcli, cold_start):
    assert SAID.format("test links") in lpcli(f"train pa --dataset {cold_start}").text
    [record] = Path("runs").glob("*/run.json")
    coverage = json.loads(record.read_text())["result"]["test_coverage"]
    assert coverage == {"tested": 6, "untested": {"no_input_link": 24}}
    for form in ("", "--latex", "--format markdown", "--format html"):
        assert "24 of the 30 test links are not tested" in lpcli(f"report {form}").text


@pytest.mark.parametrize(
    ("options", "reasons"),
    [
        ("", set()),
        ("--negatives hard --negative-ratio 3", {"no_training_link"}),
        ("--negatives reversed --directed", {"two_way"}),
        ("--negatives all --test-sources 5", {"no_input_link", "not_sampled"}),
        ("--hold-out nodes", {"no_input_link", "two_newcomers"}),
        ("--hold-out nodes --negatives random", {"no_input_link", "two_newcomers"}),
    ],
)
def test_the_count_of_tested_links_is_that_of_the_stored_scores(lpcli, options, reasons):
    links = [(f"n{u}", f"n{v}") for u, v in nx.gnm_random_graph(300, 500, 0).edges]
    write("links.csv", links + [link[::-1] for link in links[::3]], "source,target")
    command = f"train ra --dataset links.csv --split 50/20/30 {options} --json"
    [run] = lpcli(command).json["runs"]
    stored = load_file(Path(run["path"], "scores.safetensors"))
    scored = np.unique(np.sort(stored["pairs"][stored["is_link"]], axis=1), axis=0)
    coverage = run["test_coverage"]
    assert coverage["tested"] == len(scored)
    assert set(coverage["untested"]) == reasons
    if "--hold-out" not in options:
        total = 667 if "--directed" in options else 500
        assert coverage["tested"] + sum(coverage["untested"].values()) == int(0.3 * total)
