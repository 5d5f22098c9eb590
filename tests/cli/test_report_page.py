"""The HTML page and the plot files, from runs that the real command line made."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import safetensors.numpy
import yaml
from matplotlib.image import imread

from lpcli.api import report
from lpcli.cli.app import main
from lpcli.reports.charts import pairs
from lpcli.reports.charts.gallery import make_gallery
from lpcli.reports.formats.html import to_html
from lpcli.reports.formats.plots import save_plots
from lpcli.reports.table import Cell, Line, Table
from lpcli.runs.store import Store

AWKWARD = ["<script>", "[bold]", r"\input{x}", "$x^$", "_a", "=1+1"]
DATASET = "../</script> $x^$"
COMMAND = "lpcli train cn --dataset '</code><script>x'"
SUITE = {
    "title": "</title><img src=x>",
    "source": "A paper",
    "seeds": 3,
    "columns": [
        {"dataset": "lesmis", "label": DATASET},
        {"dataset": "lesmis", "label": "hard", "negatives": "hard"},
        {"dataset": "karate.txt", "label": "karate"},
        {"dataset": "caves.txt", "label": "caves"},
    ],
    "rows": [
        {"model": "cn", "label": AWKWARD[0], "published": {"lesmis": "12.34 ± 0.5"}},
        {"model": "aa", "label": AWKWARD[1], "published": {"lesmis": 56.78}},
        {"model": "ra", "label": AWKWARD[2]},
        {"model": "pa", "label": AWKWARD[3], "skip": ["caves.txt"]},
        {"model": "gcn", "label": AWKWARD[4], "settings": {"epochs": 3, "hidden": 8}},
        {"model": "jaccard", "label": AWKWARD[5]},
    ],
}
SUITE["rows"][1]["not_comparable"] = {"lesmis": "its split differs"}
REPORT = "report --suite suite.yaml"


@pytest.fixture(scope="module")
def finished_suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "suite.yaml").write_text(yaml.safe_dump(SUITE), "utf-8")
    nx.write_edgelist(nx.karate_club_graph(), folder / "karate.txt", data=False)
    nx.write_edgelist(nx.connected_caveman_graph(6, 6), folder / "caves.txt", data=False)
    with pytest.raises(SystemExit) as done:
        main(["suite", "run", str(folder / "suite.yaml"), "--runs", str(folder / "runs")])
    assert not done.value.code
    return folder


@pytest.fixture
def store(finished_suite, lpcli):
    shutil.copytree(finished_suite, ".", dirs_exist_ok=True)
    return Store(Path("runs"))


def suite_table(store):
    [table] = report(suite="suite.yaml", runs=store.root).tables
    return table


def charts_of(store, benchmark=0):
    return {c.name: c for c in make_gallery(suite_table(store), store).benchmarks[benchmark].charts}


def folders_of(store, model):
    """Of its runs in the first column."""
    [entry] = [e for e in suite_table(store).entries[DATASET] if e.setup.model == model]
    return [store.folder(run) for run in entry.runs]


def labels(chart):
    return {series.label for series in chart.panels[0].series} - {""}


@pytest.mark.slow
def test_the_page_shows_names_as_text_and_keeps_a_row_together(lpcli, store, visit):
    record = folders_of(store, "cn")[0] / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"command": COMMAND}))
    lpcli(f"{REPORT} --format html -o page.html")
    page = visit()

    assert page.title() == page.inner_text("h1") == SUITE["title"]
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    names = page.locator(".sortable tr:first-child .name b")
    assert names.all_inner_texts() == AWKWARD
    first = page.locator(".benchmark").first
    assert first.locator("summary b").inner_text() == DATASET
    for chart in ("auc-scores", "auc-time", "roc-pr", "auc-by-degree"):
        assert set(AWKWARD) <= set(first.locator(f"[data-chart={chart}] text").all_text_contents())
    assert "_a" in first.locator("[data-chart=learning] text").all_text_contents()
    curves = first.locator("[data-chart=roc-pr]")
    axis, legend = (curves.get_by_text(t, exact=True).bounding_box() for t in ("recall, %", "_a"))
    assert legend["y"] > axis["y"] + axis["height"]
    assert page.locator("[data-chart=critical-difference] svg").is_visible()

    first.locator(".runs summary").first.click()
    assert page.get_by_text(COMMAND, exact=True).is_visible()
    assert "hidden=8" in first.locator(".settings code").all_text_contents()
    page.get_by_role("link", name="hard").click()
    assert page.get_by_text("each link is ranked against negatives of its own").is_visible()

    page.locator(".sortable button").nth(1).click()
    means = {c["label"]: c["mean"] for c in lpcli(f"{REPORT} --json").json["cells"][:6]}
    assert names.all_inner_texts() == sorted(AWKWARD, key=lambda name: -round(means[name], 4))
    lines = page.locator(".sortable tbody tr").all_inner_texts()
    [line] = [line for line in lines if line.startswith("<script>")]
    assert line.split()[4:6] == [">", "12.34"]
    assert page.locator(".spans th").all_inner_texts() == [DATASET, "hard", "karate", "caves"]


def test_the_keyboard_sorts_by_number_with_blanks_last(tmp_path, visit):
    cells = {"m10": "9.5 ± 1", "m2": "not run", "m1": "1,200", "m3": "-3.0", "m4": "80 (3)"}
    lines = [Line([name], [Cell(text)]) for name, text in cells.items()]
    table = Table("t", "T", ["Model"], ["value"], lines)
    (tmp_path / "page.html").write_text(to_html([table], Store(tmp_path)), "utf-8")
    page = visit()

    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return " ".join(page.locator(".name b").all_inner_texts())

    page.focus(".scroller")
    assert after("Tab", "Enter") == "m1 m2 m3 m4 m10"
    assert after("Tab", "Enter") == "m1 m4 m10 m3 m2"
    assert page.locator("[aria-sort=descending]").inner_text() == "value"
    assert after("Space") == "m3 m10 m4 m1 m2"
    assert after("Enter") == "m10 m2 m1 m3 m4"
    assert page.locator("[aria-sort]").count() == 0


def test_charts_show_the_tables_numbers_and_only_comparable_published_ones(lpcli, store):
    cells, charts = lpcli(f"{REPORT} --json").json["cells"][:6], charts_of(store)
    means = {cell["label"]: 100 * cell["mean"] for cell in cells}
    [panel] = charts["auc-scores"].panels
    *measured, published = panel.series
    drawn = [series.x[0] for series in measured]
    assert dict(zip(panel.y.ticks.values(), drawn, strict=True)) == pytest.approx(means)
    assert (published.label, published.x) == ("published", pytest.approx([12.34]))
    assert "Published under another protocol, so not drawn: [bold]." in charts["auc-scores"].caption
    areas = {s.label: np.trapezoid(s.y, s.x) / 100 for s in charts["roc-pr"].panels[0].series[1:]}
    assert areas == pytest.approx(means, abs=0.3)

    history = json.loads((folders_of(store, "gcn")[0] / "history.json").read_text())
    scores, losses = (panel.series[0].y for panel in charts["learning"].panels)
    assert scores == pytest.approx([100 * epoch["valid"] for epoch in history])
    assert losses == pytest.approx([epoch["loss"] for epoch in history])


def test_ranks_use_complete_rows_and_each_dataset_once(store):
    table = suite_table(store)
    [chart] = make_gallery(table, store).overall
    caption = " ".join(chart.caption)
    assert f"The 5 models that have all of {DATASET} (AUC), karate (AUC), caves (AUC)," in caption
    assert "Left out for lack of one of those columns: $x^$." in caption
    assert caption.endswith("repeated dataset: hard.")

    scores = {}
    for figure in table.figures:
        if figure.metric == "auc" and figure.label != "$x^$":
            scores.setdefault(figure.label, []).append(round(figure.mean, 12))
    everyone = np.array(list(scores.values()))
    ranks = {
        label: np.mean(0.5 + (everyone > own).sum(axis=0) + (everyone == own).sum(axis=0) / 2)
        for label, own in scores.items()
    }
    assert {tag.text for tag in chart.panels[0].tags} == {
        f"{n} ({r:.2f})" for n, r in ranks.items()
    }


@pytest.mark.parametrize(
    ("bound", "limit", "read"), [("MOST_RUNS_READ", 2, 2), ("ENOUGH_PAIRS", 9, 1)]
)
def test_what_is_read_of_a_cell_is_bounded(store, monkeypatch, bound, limit, read):
    monkeypatch.setattr(pairs, bound, limit)
    (folders_of(store, "ra")[read] / "scores.safetensors").unlink()
    caption = " ".join(charts_of(store)["roc-pr"].caption)
    assert (
        f"Each model: {'2 runs on splits 0, 1' if read == 2 else 'the run with seed 0'}" in caption
    )
    assert "runs of a model are read" in caption
    assert "damaged" not in caption


def test_damaged_files_cost_only_their_own_curves(lpcli, store):
    broken = [
        *(folder / "scores.safetensors" for folder in folders_of(store, "cn")),
        folders_of(store, "ra")[1] / "scores.safetensors",
        folders_of(store, "gcn")[0] / "history.json",
    ]
    for path in broken:
        path.write_text("{")
    outcome = lpcli(f"{REPORT} --dataset lesmis --format html")
    assert [path for path in broken if f"{path} is missing or damaged" not in outcome.err] == []
    assert "_a: left out, because its history is damaged." in outcome.out
    assert r"\input{x}: 2 runs on splits 0, 2." in outcome.out
    assert labels(charts_of(store)["roc-pr"]) == set(AWKWARD[1:])


def test_a_damaged_run_on_one_split_costs_the_star_and_not_the_leaderboard(lpcli):
    lpcli("train cn --dataset lesmis")
    [run] = lpcli("train pa --dataset lesmis --json").json["runs"]
    Path(run["path"], "scores.safetensors").unlink()
    page = lpcli("report --format html --time --metric ap").out
    assert "no test, because the scores of a run are damaged" in page
    assert "too few results for a critical-difference diagram" in page
    drawn = re.findall(r'data-chart="(.*?)"', page)
    assert drawn == ["ap-scores", "ap-time", "roc-pr", "ap-by-degree", "time"]


def test_runs_without_degrees_are_named(store):
    for folder in folders_of(store, "ra"):
        arrays = safetensors.numpy.load_file(folder / "scores.safetensors")
        del arrays["smaller_degrees"], arrays["common_neighbours"]
        (folder / "scores.safetensors").write_bytes(safetensors.numpy.save(arrays))
    charts = charts_of(store)
    assert labels(charts["roc-pr"]) - labels(charts["auc-by-degree"]) == {r"\input{x}"}
    assert r"The runs of \input{x} hold no degrees" in " ".join(charts["auc-by-degree"].caption)


def test_plot_files_have_safe_names_and_need_no_torch(store):
    rows = [{**row, "skip": []} for row in SUITE["rows"]]
    columns = [{"dataset": "lesmis", "label": DATASET, "negatives": "hard"}]
    Path("suite.yaml").write_text(yaml.safe_dump(SUITE | {"columns": columns, "rows": rows}))
    command = f"-X importtime -m lpcli {REPORT} --plots out/plots".split()
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"matplotlib", "torch", "numba"} == {"matplotlib"}
    assert "negatives of its own" in done.stderr

    charts = ["mrr-scores", "mrr-time", "mrr-by-degree", "learning"]
    kinds = ("pdf", "png", "tex")
    expected = {f"suite-script-x-{chart}.{kind}" for chart in charts for kind in kinds}
    assert {path.name for path in Path("out/plots").iterdir()} == expected
    assert imread("out/plots/suite-script-x-mrr-time.png").std() > 0.05
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed, so the PDF's text went unread")
    text = subprocess.check_output(
        ["pdftotext", "out/plots/suite-script-x-mrr-time.pdf", "-"], text=True
    )
    text = " ".join(text.split())
    assert [name for name in AWKWARD if name not in text] == []


def test_a_table_without_charts_loads_no_matplotlib(store):
    command = [sys.executable, "-X", "importtime", "-m", "lpcli", "report"]
    assert (
        "matplotlib" not in subprocess.run(command, capture_output=True, check=True).stderr.decode()
    )


def test_a_timing_suite_gives_bars_and_the_scaling_study(lpcli):
    tiny = {"blocks": 1, "transformer_hidden": 8, "heads": 1}
    suite = {
        "kind": "timing",
        "seeds": 1,
        "columns": ["lesmis"],
        "rows": [{"model": "gcn", "label": "$x^$", "settings": {"epochs": 1}}, "cn"],
        "scaling": {"sizes": [8, 12, 16], "transformers": [{"label": "_a", "settings": tiny}]},
    }
    Path("suite.yaml").write_text(yaml.safe_dump(suite))
    cells = {
        (c["label"], c["metric"]): c["mean"]
        for c in lpcli("suite run suite.yaml --json").json["cells"]
    }
    store = Store(Path("runs"))
    tables = report(suite="suite.yaml", runs=store.root).tables
    [bars], [scaling] = (make_gallery(table, store).overall for table in tables)
    assert bars.panels[0].series[0].x[0] == cells["$x^$", "epoch_time"]
    assert bars.panels[0].tags[1].text == "undefined"
    assert scaling.panels[1].series[0].y == pytest.approx(
        [1e3 * cells["_a", f"attention_seconds@{size}"] for size in (8, 12, 16)]
    )
    written = save_plots([*tables, replace(tables[0], name="Suite!")], store, Path("plots"))
    stems = [path.stem for path in written if path.suffix == ".pdf" and path.is_file()]
    assert stems == ["suite-epoch-time", "suite-scaling", "suite-epoch-time-2"]
