"""The reference results that come with lpcli must stay true."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

import lpcli as package
from lpcli.api.reference_upkeep import outdated_cells
from lpcli.datasets.catalog import SOURCES
from lpcli.experiments.reference_runs import column_of
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import bundled_suites, read_suite
from lpcli.runs.digests import pairs_digest
from lpcli.runs.reference import FOLDER, read_reference
from lpcli.runs.store import Store
from tests.manual import ROOT

DATASETS = sorted({path.stem for path in FOLDER.glob("*.jsonl")} - {"scaling-studies"})
REMEDY = "Remove them with `lpcli reference prune`, and add new runs with `lpcli reference add`."


def test_no_reference_result_is_outdated():
    outdated = outdated_cells()
    assert not outdated, "\n".join(
        ["No bundled suite has these cells any more:", *outdated, REMEDY]
    )


def test_reference_runs_on_one_split_met_the_same_pairs():
    digests = {}
    for run in read_reference().runs:
        spec = run.spec
        split = (spec.setup.dataset, spec.setup.protocol, spec.split_seed)
        assert digests.setdefault(split, run.scores.pairs_digest) == run.scores.pairs_digest, spec
    assert digests


def test_a_column_with_any_reference_run_has_runs_or_a_reason_in_every_cell():
    shipped = read_reference()
    settled = {run.spec.cell for run in shipped.runs} | {each.cell for each in shipped.omissions}
    columns_at_hand = {column_of(run.spec.setup) for run in shipped.runs}
    files = [read_suite(str(path)) for path in bundled_suites().values()]
    grids = make_grids([file for file in files if file.suite.columns], Choices())
    gaps = [
        (grid.name, cell.row.title, cell.setup.dataset)
        for grid in grids
        for cell in grid.cells
        if cell.seeds and column_of(cell.setup) in columns_at_hand and cell.key not in settled
    ]
    assert gaps == []


@pytest.mark.parametrize("dataset", DATASETS)
def test_reference_runs_are_on_the_data_as_it_is_read_now(dataset, real_data):
    runs = read_reference([dataset]).runs
    for name, protocol, fingerprint in {
        (run.spec.setup.dataset, run.spec.setup.protocol, run.spec.fingerprint) for run in runs
    }:
        source = SOURCES[name].as_read_for(protocol)
        source = replace(source, protocol=protocol)
        assert source.load(real_data(name)).fingerprint == fingerprint, f"Rerun {name}."


@pytest.mark.parametrize(("model", "dataset"), [("ra", "usair"), ("ppr", "texas")])
def test_a_cheap_record_repeats_by_its_own_command(model, dataset, lpcli, real_data):
    runs = read_reference([dataset]).runs
    [record] = [run for run in runs if (run.spec.setup.model, run.spec.seed) == (model, 3)]
    lpcli(record.command.removeprefix("lpcli "), "--data-dir", real_data(dataset))
    store = Store(Path("runs"))
    [rerun] = store.runs()
    assert rerun.spec == record.spec
    assert pairs_digest(rerun, store) == record.scores.pairs_digest
    assert rerun.result.test == pytest.approx(record.result.test, abs=1e-4)


def test_a_reference_table_needs_no_data_and_no_heavy_library(tmp_path):
    script = (
        "import sys, lpcli\n"
        "print(lpcli.report(suite='leaderboard', reference=True))\n"
        "assert not {'torch', 'numba', 'lightgbm'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"reference results" in b" ".join(done.stdout.split())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["sieg-table5", "heterophily", "heart", "leaderboard"])
def test_a_reference_table_comes_in_every_format(suite, tmp_path):
    report = package.report(suite=suite, reference=True, runs=tmp_path)
    best = max(cell.mean for cell in report.cells if cell.n and cell.metric in ("auc", "mrr"))
    for form in ("table", "markdown", "latex", "html"):
        assert f"{100 * best:.2f}" in report.render(form), form
    for form in ("csv", "json"):
        assert repr(best) in report.render(form), form
    assert "We report test" in report.render("methods")
    assert "@" in report.render("bibtex")
    assert "Setting" in report.settings().render()


def test_without_the_option_no_reference_result_is_used(tmp_path):
    cells = package.report(suite="leaderboard", runs=tmp_path).cells
    assert {(cell.status, cell.reference_runs) for cell in cells} == {("not run", 0)}


def test_the_wheel_holds_the_reference_results_and_they_are_small(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        sizes = {info.filename: info.file_size for info in archive.infolist()}
    shipped = [sizes[path.relative_to(ROOT).as_posix()] for path in FOLDER.glob("*.jsonl")]
    assert 0 < sum(shipped) < 8_000_000
