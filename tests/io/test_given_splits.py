"""Given splits as they are published: with other names, without validation, or as events."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lpcli as package
from lpcli.tasks.splitting import split_dataset
from tests.io.own_files import first_suggestion, friendships, load, write

LINKS = friendships()
NON_LINKS = [pair for pair in friendships(1, count=900) if pair not in LINKS]
PARTS = {"train": slice(240), "valid": slice(240, 270), "test": slice(270, None)}
EVENTS = [(*LINKS[n * n % 97], n // 4) for n in range(400)]
PERIODS = {"train": slice(320), "valid": slice(320, 360), "test": slice(360, None)}


def write_split(rows, parts, name="{}.csv", header="source,target"):
    for part, chosen in parts.items():
        write(f"split/{name.format(part)}", rows[chosen], header)


def task_of(path, **options):
    data = package.load(path, **options)
    return data.dataset, split_dataset(data.dataset, data.source.protocol, 0)


def named(dataset, pairs):
    return {frozenset(dataset.names.ids[node] for node in pair) for pair in pairs}


@pytest.mark.parametrize("name", ["shop.{}.inter", "ml-100k_{}.csv", "{}_edges.txt", "shop.{}"])
def test_the_files_may_have_more_words_in_their_names(lpcli, name):
    write_split(LINKS, PARTS)
    plain = load("./split").fingerprint
    shutil.rmtree("split")
    write_split(LINKS, PARTS, name)
    Path("split/shop.user").write_text("id,age\n")
    assert load("./split").fingerprint == plain


def test_files_that_may_belong_to_two_splits_are_refused(lpcli):
    write_split(LINKS, PARTS, "one.{}.csv")
    Path("split/one.valid.csv").rename("split/dev-set.csv")
    assert "dev-set.csv may hold the validation links" in lpcli("prepare split", status=2).err
    write_split(LINKS, PARTS, "two.{}.csv")
    assert "several splits" in lpcli("prepare split", status=2).err


@pytest.mark.parametrize("negatives", ["none", "shared", "own"])
def test_without_a_validation_file_validation_comes_from_the_training_links(lpcli, negatives):
    tasks = []
    for test_links in (LINKS[270:], NON_LINKS[-30:]):
        write("split/train.csv", LINKS[:270], "source,target")
        rows = [(*link, 1, n) for n, link in enumerate(test_links)]
        if negatives != "none":
            rows += [(*pair, 0, n % 30) for n, pair in enumerate(NON_LINKS[:60])]
        write(
            "split/test.csv", rows, f"source,target,label,{'group' if negatives == 'own' else 'x'}"
        )
        dataset, task = task_of("./split")
        assert named(dataset, task.test.positives) == set(map(frozenset, test_links))
        assert named(dataset, task.test_input.links) == set(map(frozenset, LINKS[:270]))
        assert (len(task.train.links), len(task.valid.positives)) == (240, 30)
        assert task.valid.negatives.pairs.shape == task.test.negatives.pairs.shape
        assert not task.known.has_links(task.valid.negatives.pairs).any()
        tasks.append(task)
    assert np.array_equal(*(task.valid.positives for task in tasks))  # whatever the test holds
    assert "validation takes 30 random training links" in lpcli("train aa --dataset split").err


def test_a_split_whose_pairs_recur_is_one_of_events_with_the_option_that_it_suggests(lpcli):
    write_split(EVENTS, PERIODS, header="source,target,time")
    assert first_suggestion(lpcli("prepare split", status=2).err) == ["--repeats"]
    assert "only with --repeats" in lpcli("prepare split --time time", status=2).err
    write("whole.csv", EVENTS, "source,target,time")
    for options in ({}, {"update": 1, "negatives": "all"}):
        (_, given), (_, whole) = (
            task_of(p, repeats=True, **options) for p in ("./split", "whole.csv")
        )
        assert np.array_equal(given.test.positives, whole.test.positives)
        assert np.array_equal(given.train.timeline.times, whole.train.timeline.times)
    [run] = lpcli("train recency --dataset split --repeats --json").json["runs"]
    shutil.rmtree("split")
    assert lpcli("evaluate --json", run["path"]).json["mean"] == run["test"]
    assert "forecast for the 10 units of time" in lpcli("predict --top 3", run["path"]).err


def test_a_split_of_events_without_validation_takes_the_latest_training_events(lpcli):
    write_split(EVENTS, {"train": slice(360), "test": slice(360, None)}, header="u,v,time")
    assert lpcli("prepare split --repeats --json").json["split"]["times"] == {
        "train": {"first": "0", "last": "79"},
        "valid": {"first": "80", "last": "89"},
        "test": {"first": "90", "last": "99"},
    }


def test_periods_that_overlap_are_refused_and_a_shared_time_goes_to_the_later_part(lpcli):
    write_split(EVENTS, PERIODS | {"train": slice(330)}, header="u,v,time")
    assert "train on the future" in " ".join(lpcli("prepare split --repeats", status=2).err.split())
    tied = {"train": slice(322), "valid": slice(322, 360)}
    write_split(EVENTS, PERIODS | tied, header="u,v,time")
    found = lpcli("prepare split --repeats --json").json
    assert found["split"]["times"]["train"]["last"] == "79"
    assert "train.csv has 2 rows at the first time of valid.csv" in found["warnings"][0]


def test_without_repeats_the_times_of_a_given_split_are_not_read(lpcli):
    write_split(
        [(*link, 1_700_000_000 + n) for n, link in enumerate(LINKS)], PARTS, header="u,v,ts"
    )
    found = lpcli("prepare split --json").json
    assert found["events"] is None
    assert "Column 'ts' is ignored." in found["notes"][0]


def test_an_exported_forecast_is_read_back_though_a_negative_later_becomes_a_link(lpcli):
    dense = friendships(nodes=26, count=250)
    write("links.csv", [(*link, time) for time, link in enumerate(dense)], "source,target,time")
    before = lpcli("prepare links.csv --export out --json").json["split"]

    def pairs(part, label):
        rows = (line.split(",") for line in Path(f"out/{part}.csv").read_text().splitlines())
        return {frozenset(row[:2]) for row in rows if row[2] == label}

    assert pairs("valid", "0") & pairs("test", "1")
    after = lpcli("prepare out --json").json["split"]
    for count in ("train", "valid", "test", "valid_negatives", "test_negatives"):
        assert after[count] == before[count]
