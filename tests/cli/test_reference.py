"""Reference results and archives. The oracle is the table of a folder that has the whole runs."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest

from lpcli.api import reference_upkeep
from lpcli.api.reference_upkeep import outdated_cells
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.layouts import Layout
from lpcli.experiments.suites.suite_files import bundled_suites, read_suite
from lpcli.models.registry import MODELS
from lpcli.runs import reference
from lpcli.runs.hidden_paths import PathHider
from lpcli.runs.records import Scaling
from lpcli.runs.store import Store
from tests.manual import example_file

AA = "quickstart --model aa --dataset lesmis"
STATISTICS = ("mean", "std", "n", "interval", "difference", "difference_interval", "p_value")
TIMING_SUITE = """
kind: timing
seeds: 1
columns: [lesmis]
rows: [cn]
scaling:
  sizes: [8, 12, 16]
  transformers:
    - {label: BSA, settings: {transformer: bst, blocks: 1, transformer_hidden: 8, heads: 1}}
    - {label: FCA, settings: {transformer: fct, blocks: 1, transformer_hidden: 8, heads: 1}}
"""


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """An empty folder in place of the reference results that come with lpcli."""
    monkeypatch.setattr(reference, "FOLDER", tmp_path / "shipped")
    return tmp_path / "shipped"


def ship(lpcli, seeds):
    lpcli(f"suite run {AA} {seeds} --runs maintainer")
    lpcli("reference add maintainer")


def scores(outcome):
    return {cell["label"]: cell for cell in outcome.json["cells"] if cell["metric"] == "auc"}


def assert_same_statistics(cells, expected):
    assert cells.keys() == expected.keys()
    for label, cell in cells.items():
        for key in STATISTICS:
            value = expected[label][key]
            assert cell[key] == (value and pytest.approx(value, rel=1e-3)), (label, key)
        for key in ("significant", "verdict", "no_effect", "status"):
            assert cell[key] == expected[label][key], (label, key)


def trained(folder="runs"):
    return sorted((run.spec.setup.model, run.spec.seed) for run in Store(Path(folder)).runs())


@pytest.mark.parametrize("seeds", ["--seeds 3", "--seed 0"], ids=["splits", "one split"])
def test_only_the_added_model_is_trained_and_its_paired_test_is_that_of_whole_runs(
    lpcli, shipped, seeds
):
    ship(lpcli, seeds)
    lpcli(f"suite run {AA} {seeds} --add-model cn --reference")
    assert {model for model, _ in trained()} == {"cn"}

    report = f"report --suite {AA} --add-model cn --against cn --json"
    mixed = scores(lpcli(report, "--reference"))
    shutil.copytree("runs", "maintainer", dirs_exist_ok=True)
    assert_same_statistics(mixed, scores(lpcli(report, "--runs", "maintainer")))
    assert mixed["aa"]["p_value"] is not None
    assert (mixed["aa"]["reference_runs"], mixed["cn"]["reference_runs"]) == (mixed["aa"]["n"], 0)


def test_one_split_under_another_metric_gets_no_test_and_says_why(lpcli, shipped):
    ship(lpcli, "--seed 0")
    lpcli(f"suite run {AA} --seed 0 --add-model cn --reference")
    document = lpcli(f"report --suite {AA} --add-model cn --reference --metric ap --json").json
    assert [cell["p_value"] for cell in document["cells"]] == [None, None]
    assert "only for a column's own metric" in " ".join(document["tables"][0]["caption"])


def test_an_own_run_wins_and_a_cell_with_reference_runs_is_never_trained(lpcli, shipped):
    ship(lpcli, "--seeds 2")
    lpcli(f"suite run {AA} --seed 1")
    for command in (f"suite run {AA} --force", f"report --suite {AA}", "report"):
        cell = scores(lpcli(command, "--reference", "--json"))["aa"]
        assert (cell["n"], cell["reference_runs"]) == (2, 1)
    assert trained() == [("aa", 1)]


@pytest.mark.slow
def test_every_format_says_which_figures_are_reference_results(lpcli, shipped):
    ship(lpcli, "--seeds 2")
    processor = Store(Path("maintainer")).runs()[0].provenance["processor"].split()[0]
    report = f"report --suite {AA} --reference --format"
    for form in ("table", "markdown", "latex", "html"):
        text = lpcli(report, form).text
        assert "s reference results (run on" in text
        assert processor in text
    assert "All runs are from the reference results" in lpcli(report, "methods").text
    [row] = csv.DictReader(lpcli(report, "csv").out.splitlines())
    assert row["reference_runs"] == "2"


def test_reference_times_never_stand_beside_the_users(lpcli, shipped):
    ship(lpcli, "--seed 0")
    Path("mine.yaml").write_text("{standings: true, columns: [lesmis], rows: [aa, cn]}")

    def times():
        cells = lpcli("report --suite mine.yaml --reference --time --json").json["cells"]
        return [(cell["label"], cell["status"]) for cell in cells if cell["metric"] == "time"]

    assert times() == [("aa", "ok"), ("cn", "not run"), ("aa", "ok")]
    lpcli("suite run mine.yaml --reference")
    assert sorted(times()) == [("aa", "other machine")] * 2 + [("cn", "ok")] * 2


@pytest.mark.parametrize(
    ("field", "cause"), [("fingerprint", "version of the data"), ("pairs", "held-out pairs")]
)
def test_a_record_on_other_data_or_pairs_does_not_count(lpcli, shipped, field, cause):
    ship(lpcli, "--seed 0")
    [run] = reference.read_reference().runs
    value = run.spec.fingerprint if field == "fingerprint" else run.scores.pairs_digest
    file = shipped / "lesmis.jsonl"
    file.write_text(file.read_text().replace(value, "0" * len(value)))

    lpcli("train cn --dataset lesmis")
    for command in ("report --suite", "suite run --seed 0"):
        outcome = lpcli(f"{command} {AA} --add-model cn --reference --json")
        assert scores(outcome)["aa"]["reference_runs"] == 0
        assert cause in outcome.err


def test_a_new_revision_outdates_records_until_they_are_pruned(lpcli, shipped, monkeypatch):
    ship(lpcli, "--seed 0")
    assert outdated_cells() == []
    revision = MODELS["aa"].revision
    monkeypatch.setitem(MODELS, "aa", replace(MODELS["aa"], revision=revision + 1))
    [name] = outdated_cells()
    assert name.startswith(f"aa (revision {revision}) on lesmis")
    assert scores(lpcli(f"report --suite {AA} --reference --json"))["aa"]["status"] == "not run"
    assert name in lpcli("reference prune").err
    assert outdated_cells() == []


def test_a_recorded_reason_is_shown_and_prevents_training_until_runs_replace_it(lpcli, shipped):
    lpcli(f"reference omit {AA} --reason", "it takes a week")
    for command in ("suite run", "report --suite"):
        outcome = lpcli(f"{command} {AA} --reference")
        assert "AA on lesmis: omitted, because it takes a week." in outcome.text
        assert "not run" not in outcome.text
        cell = scores(lpcli(f"{command} {AA} --reference --json"))["aa"]
        assert (cell["status"], cell["reason"]) == ("omitted", "it takes a week")
    assert trained() == []
    ship(lpcli, "--seed 0")
    assert reference.read_reference().omissions == []
    lpcli(f"reference omit {AA} --reason slow", status=2)


@pytest.fixture
def timing_suite(tmp_path, monkeypatch):
    """A small suite with a scaling study, in place of the bundled suites."""
    path = tmp_path / "timings.yaml"
    path.write_text(TIMING_SUITE)
    monkeypatch.setattr(reference_upkeep, "bundled_suites", lambda: {"timings": path})
    return path


def attention_times(outcome):
    cells = outcome.json["cells"]
    return [cell["mean"] for cell in cells if cell["metric"].startswith("attention_seconds")]


def test_a_scaling_study_is_shown_from_the_reference_results_and_not_timed_again(
    lpcli, shipped, timing_suite
):
    measured = attention_times(lpcli("suite run timings.yaml --runs maintainer --json"))
    lpcli("reference add maintainer")
    assert len(measured) == 6
    for command in ("suite run", "report --suite"):
        assert attention_times(lpcli(f"{command} timings.yaml --reference --json")) == measured
    assert Store(Path("runs")).records(Scaling) == []
    notes = lpcli("report --suite timings.yaml --reference").text.split("Time as subgraphs")[1]
    assert "lpcli's reference results" in notes


def test_a_scaling_study_never_mixes_own_times_with_reference_times(lpcli, shipped, timing_suite):
    lpcli("suite run timings.yaml --runs maintainer")
    lpcli("reference add maintainer")
    Path("half.yaml").write_text(TIMING_SUITE.replace("- {label: FCA", "# {label: FCA"))
    own = attention_times(lpcli("suite run half.yaml --json"))
    assert len(own) == 3
    assert attention_times(lpcli("report --suite timings.yaml --reference --json")) == own


def test_the_timings_of_a_changed_scaling_study_are_outdated(lpcli, shipped, timing_suite):
    lpcli("suite run timings.yaml --runs maintainer")
    lpcli("reference add maintainer")
    assert outdated_cells() == []
    timing_suite.write_text(TIMING_SUITE.replace("[8, 12, 16]", "[8, 12, 20]"))
    assert len(outdated_cells()) == 2
    lpcli("reference prune")
    assert reference.read_reference().scalings == []


def test_adding_runs_only_adds_lines_and_leaves_out_those_of_no_bundled_suite(lpcli, shipped):
    ship(lpcli, "--seeds 2")
    before = (shipped / "lesmis.jsonl").read_text().splitlines()
    lpcli("train cn --dataset lesmis --runs maintainer")
    lpcli(f"suite run {AA} --seed 2 --runs maintainer")
    outcome = lpcli("reference add maintainer")
    assert "Added 1 run." in outcome.err
    assert "Left out 1 run" in outcome.err
    after = (shipped / "lesmis.jsonl").read_text().splitlines()
    assert (after[:-1], json.loads(after[-1])[:2]) == (before, [2, 2])


@pytest.mark.slow
def test_tuned_reference_runs_come_with_their_searches(lpcli, shipped, monkeypatch):
    Path("tuned.yaml").write_text("{seeds: 2, tuning: {trials: 2}, columns: [lesmis], rows: [ppr]}")
    suites = {"tuned": Path("tuned.yaml")}
    monkeypatch.setattr("lpcli.api.reference_upkeep.bundled_suites", lambda: suites)
    expected = scores(lpcli("suite run tuned.yaml --runs maintainer --json"))["ppr"]
    lpcli("reference add maintainer")
    cell = scores(lpcli("suite run tuned.yaml --reference --json"))["ppr"]
    assert (cell["mean"], cell["tuning"]) == (expected["mean"], expected["tuning"])
    assert cell["tuning"]
    assert not Path("runs/tuning").exists()


@pytest.mark.slow
def test_an_archive_gives_the_same_table_elsewhere_and_holds_the_source_unrun(
    lpcli, tmp_path, monkeypatch
):
    project = tmp_path / "alice" / "project"
    project.mkdir(parents=True)
    trace = tmp_path / "there" / "ran"
    source = example_file("extending", "my_gnn.py") + "\nopen('ran', 'w').close()\n"
    (project / "my_gnn.py").write_text(source)
    rows = [f"n{i},n{(i + step) % 60},{3 * i + step}\n" for i in range(60) for step in (1, 2, 3)]
    (project / "links.csv").write_text("source,target,time\n" + "".join(rows))
    (project / "paper.yaml").write_text(
        f"seeds: 3\nsource: A paper\ncolumns: [lesmis, {project}/links.csv]\nrows:\n"
        "  - {model: aa, published: {lesmis: 90.5 ± 1.0}}\n"
        "  - {model: my_gnn.py:MyGnn, settings: {epochs: 2}}\n"
    )
    monkeypatch.chdir(project)
    lpcli("suite run paper.yaml")
    expected = lpcli("report --suite paper.yaml --against aa --format markdown").out
    lpcli("archive --suite paper.yaml -o", tmp_path / "paper.zip")

    (project / "my_gnn.py").write_text(source + "EDITED = True\n")
    assert "has no run as it is now" in lpcli("archive --suite paper.yaml -o b.zip", status=2).err

    trace.parent.mkdir()
    monkeypatch.chdir(trace.parent)
    shutil.rmtree(tmp_path / "alice")
    assert lpcli("report --runs ../paper.zip --against aa --format markdown").out == expected
    assert (
        "my_gnn.py:MyGnn --dataset links.csv"
        in lpcli("report --runs ../paper.zip --format html").out
    )
    assert list(trace.parent.iterdir()) == []
    with ZipFile(tmp_path / "paper.zip") as archive:
        assert archive.read("source/my_gnn.py").decode() == source
        assert "columns: [lesmis, links.csv]" in archive.read("source/paper.yaml").decode()
        everything = "".join(name + archive.read(name).decode() for name in archive.namelist())
    assert "alice" not in everything
    assert tmp_path.name not in everything


def test_an_archive_keeps_its_reference_runs_marked(lpcli, shipped):
    ship(lpcli, "--seeds 2")
    lpcli(f"suite run {AA} --seeds 2 --add-model cn --reference")
    expected = lpcli(f"report --suite {AA} --add-model cn --reference").out
    lpcli(f"archive --suite {AA} --add-model cn --reference -o paper.zip")
    shutil.rmtree(shipped)
    assert lpcli("report --runs paper.zip").out == expected
    assert list(scores(lpcli("report --runs paper.zip --model cn --json"))) == ["cn"]


def test_bad_archives_and_outputs_get_a_clear_error(lpcli):
    Path("mine.yaml").write_text("{columns: [lesmis], rows: [aa]}")
    assert "no run of" in lpcli("archive --suite mine.yaml -o a.zip", status=2).err
    lpcli("suite run mine.yaml")
    lpcli("archive --suite mine.yaml -o a.zip")
    whole = Path("a.zip").read_bytes()
    Path("cut.zip").write_bytes(whole[:200])
    for name, records in [
        ("torn.zip", '{"compact_format":1}\n[1'),
        ("new.zip", '{"compact_format":9}'),
    ]:
        with ZipFile("a.zip") as good, ZipFile(name, "w") as bad:
            for member in good.namelist():
                bad.writestr(member, records if member == "records.jsonl" else good.read(member))
    for command, message in [
        ("archive --suite mine.yaml -o mine.yaml", "this command reads it"),
        ("report --runs a.zip -o a.zip", "this command reads it"),
        ("report --runs a.zip --suite mine.yaml", "has its own suite"),
        ("report --runs a.zip --dataset cora", "it has lesmis"),
        ("report --runs cut.zip", "nor a whole archive"),
        ("report --runs torn.zip", "damaged in line 2"),
        ("report --runs new.zip", "from a newer lpcli"),
    ]:
        assert message in lpcli(command, status=2).err
    assert Path("a.zip").read_bytes() == whole


def test_the_layout_of_every_bundled_suite_reads_back():
    files = [read_suite(name) for name in bundled_suites()]
    for grid in make_grids([file for file in files if file.suite.columns], Choices()):
        text = Layout.from_grid(grid).model_dump_json()
        again = Layout.model_validate(json.loads(text)).to_grid()
        assert again.suite == grid.suite
        assert [(cell.row, cell.key) for cell in again.cells] == [
            (cell.row, cell.key) for cell in grid.cells
        ]


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("--features='/data/my graphs/nodes.csv'", "--features='nodes.csv'"),
        ("cannot open /home/alice/w.pt, in /home/alice.", "cannot open ~/w.pt, in ~."),
        ("no file /scratch/alice/w.pt", "no file w.pt"),
        (r"no file C:\Users\alice\w.pt", "no file w.pt"),
        ("85/5/10 of ./cora at https://example.org/a/b", None),
    ],
)
def test_absolute_paths_are_hidden_and_other_slashes_stay(text, hidden, monkeypatch):
    monkeypatch.setenv("HOME", "/home/alice")
    hider = PathHider({Path("/data/my graphs/nodes.csv"): "nodes.csv"})
    assert hider.hide({text: [text]}) == {hidden or text: [hidden or text]}
