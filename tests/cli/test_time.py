"""Times, from a user's file to tables and forecasts."""

import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from lpcli import api
from lpcli.tasks.splitting import split_dataset
from tests.streams import message_rows, write_rows

ROWS = message_rows()
DATED = [[u, v, (datetime(2024, 1, 1) + timedelta(hours=time)).isoformat()] for u, v, time in ROWS]


@pytest.mark.parametrize("name", ["time", "Timestamp", "TS", "date", "DateTime"])
def test_a_usual_name_makes_a_time_and_says_so(lpcli, name):
    write_rows([*ROWS, [4, 4, 0]], f"source,target,{name}")
    found = lpcli("prepare events.csv --json").json
    assert (found["events"], found["self_loops"], found["protocol"]["by_time"]) == (600, 1, True)
    assert "--no-time" in found["notes"][0]
    plain = lpcli("prepare events.csv --no-time --json").json
    assert (plain["events"], plain["protocol"]["by_time"]) == (None, False)


def test_a_column_that_is_only_named_like_a_time_gets_a_hint(lpcli):
    write_rows([(f"n{n}", f"n{n + 1}", n * 7 % 31) for n in range(60)], "source,target,day")
    found = lpcli("prepare events.csv --json").json
    assert found["events"] is None
    assert "give --time day" in found["notes"][0]


def test_the_order_of_the_rows_does_not_matter(lpcli):
    orders = ROWS, [ROWS[place] for place in np.random.RandomState(0).permutation(len(ROWS))]
    assert len({api.load(write_rows(rows)).dataset.fingerprint for rows in orders}) == 1


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("source,target,x,y", "--repeats", "--time x or --no-time"),
        ("source,target,count,y", "--repeats --update 1", "--update needs times"),
        ("source,target,time,y", "--time time --no-time", "not both"),
        ("source,target,x,date", "--time date", "line 2, column date: 'never' is not a date"),
        ("source,target,time,y", "--horizon 30d", "their unit is unknown"),
        ("source,target,time,y", "--horizon 2000", "the file covers only 2,990 units"),
        ("source,target,time,y", "--horizon soon", "as in 30d"),
        ("source,target,time,y", "--hold-out nodes", "--no-time"),
        ("source,target,time,y", "--update 1 --train-as-input", "does not apply"),
        ("source,target,time,y", "--update 1 --export out", "a split that uses --update"),
    ],
)
def test_what_does_not_fit_gets_a_message(lpcli, header, options, message):
    write_rows([[*row, "never"] for row in ROWS], header)
    assert re.search(
        message, " ".join(lpcli(f"prepare events.csv {options}", status=2).err.split())
    )


@pytest.mark.parametrize(
    "options", [{}, {"repeats": True}, {"update": 3}, {"repeats": True, "update": 1}]
)
@pytest.mark.parametrize("negatives", ["random", "hard"])
def test_negatives_are_false_and_give_no_later_node_away(lpcli, options, negatives):
    data = api.load(
        write_rows(ROWS), directed=True, negatives=negatives, negative_ratio=4, **options
    )
    task, events = split_dataset(data.dataset, data.source.protocol, 0), data.dataset.graph.timeline
    test, cut = task.test, len(task.known.timeline)
    for place, own in enumerate(test.negatives.pairs.reshape(len(test.positives), -1, 2)):
        seen = events.pairs[: test.stream_cutoffs.visible[place] if test.stream_cutoffs else cut]
        assert {*own.ravel(), *test.positives[place]} <= {*seen.ravel()}
        assert events.times[len(seen) - 1] < test.times[place]
        true = (
            events.pairs[events.times == test.times[place]]
            if test.stream_cutoffs
            else events.pairs[cut:]
        )
        true = true if options.get("repeats") else np.concatenate([true, seen])
        assert not {*map(tuple, own)} & {*map(tuple, true)}


@pytest.mark.parametrize(
    "options",
    [
        "--directed --negatives reversed --update 5",
        "--weight amount --negatives hard --negative-ratio 5",
        "--bipartite --repeats --update 1 --negatives all",
        "--features nodes.csv --update 20 --negatives all",
        "--directed --repeats --features nodes.csv --weight amount --negatives all",
    ],
)
def test_stack_takes_time_with_every_other_option(lpcli, options):
    write_rows([[*row, 1 + row[0] % 3] for row in ROWS], "source,target,time,amount")
    Path("nodes.csv").write_text(
        "id,x,y\n" + "".join(f"n{n:02},{n % 3 + 0.5},{n % 5 / 7}\n" for n in range(30))
    )
    [run] = lpcli(f"train stack --dataset events.csv {options} --set epochs=1 --json").json["runs"]
    assert lpcli("evaluate --json", run["path"]).json["mean"] == run["test"]
    if "--repeats" in options:
        # On so few events, one seed's AUC varies by about three points.
        command = f"train stack --dataset events.csv {options} --set epochs=1 --seeds 3 --json"
        assert lpcli(command).json["mean"]["auc"] > 0.55
    if "reversed" not in options:
        assert (
            len(
                lpcli("predict --top 2 --node source:n03 --explain --json", run["path"]).json[
                    "predictions"
                ]
            )
            == 2
        )


def test_a_forecast_states_its_horizon_and_its_backtest(lpcli):
    write_rows(DATED, "source,target,date")
    outcome = lpcli(
        "predict --dataset events.csv --directed --repeats --horizon 10d --top 20 --json"
    )
    assert "forecast for the 10 days after the last event" in outcome.err
    assert outcome.json["horizon"] == 10 * 86_400
    trust = outcome.json["trust"]
    assert f"{trust['recency_precision']:.1%} for ranking by recency" in outcome.err
    assert min(trust["precision"], trust["recency_precision"]) > trust["chance"]
    assert {row["note"] for row in outcome.json["predictions"]} >= {"known link"}


def test_the_temporal_rivals_join_compare_and_static_ones_say_that_they_ignore_time(lpcli):
    write_rows(ROWS)
    for options, expected in (("", True), ("--no-time", False)):
        listed = lpcli(f"suite run compare.yaml --dataset events.csv --dry-run {options}").out
        assert [name in listed for name in ("Recency", "EdgeBank", "TGN")] == [expected] * 3
    table = lpcli(
        "suite run compare.yaml --dataset events.csv --seeds 1 --model ra --model recency"
    )
    assert "RA ignores time" in table.text
    assert "Recall@20" in table.text


def test_the_report_charts_the_test_period_and_new_against_repeated_links(lpcli):
    write_rows(ROWS)
    lpcli("train edgebank --dataset events.csv --directed --repeats --update 1 --negatives all")
    lpcli("report --format html -o page.html")
    page = Path("page.html").read_text()
    assert "Over the test period" in page
    assert "repeated" in page
    trained = api.train(
        "edgebank", api.load("events.csv", directed=True, repeats=True, update=1, negatives="all")
    )
    test = trained.store.test_scores(trained.runs[0])
    assert test.is_repeat.tolist() == (test.scores == 1).tolist()
