"""Models from outside: found, never stale, and caught if they cheat."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.manual import example_file

HEADER = """
import inspect
import numpy as np
from lpcli.models.base import Model

def stolen(name):
    return next(f.frame.f_locals[name] for f in inspect.stack() if name in f.frame.f_locals)

class Mine(Model):
"""
DEGREES = "graph.degrees[pairs].prod(axis=1)"


def write_model(score, fit="pass", path="mine.py"):
    Path(path).write_text(
        f"{HEADER}    known = None\n"
        f"    def fit(self, validate):\n        {fit}\n        return super().fit(validate)\n"
        f"    def scorer(self, graph):\n        return lambda pairs: {score}\n"
    )


def test_the_manuals_example_trains_meets_the_others_and_passes_the_checks(lpcli):
    source = example_file("extending", "my_model.py")
    assert len(source.splitlines()) < 40
    Path("study").mkdir()
    Path("study/my_model.py").write_text(source)
    Path("study/mine.yaml").write_text("columns: [demo]\nrows: [cn, my_model.py:MyModel]")
    cn, mine = lpcli("suite run study/mine.yaml --json").json["cells"]
    assert mine["model"] == "my_model.py:MyModel"
    assert mine["mean"] > cn["mean"]
    trained = lpcli("train study/my_model.py:MyModel --dataset demo --json")
    assert "Reusing" in trained.err
    assert (
        lpcli("evaluate --json", trained.json["runs"][0]["path"]).json["mean"]["auc"]
        == mine["mean"]
    )


def test_editing_the_file_or_what_it_imports_makes_new_runs(lpcli):
    def auc():
        return lpcli("train mine.py:Mine --dataset lesmis --json").json["mean"]["auc"]

    Path("parts").mkdir()
    Path("parts/sign.py").write_text("SIGN = +1")
    write_model(f"SIGN * {DEGREES}")
    Path("mine.py").write_text("from parts.sign import SIGN" + Path("mine.py").read_text())
    first, [run] = auc(), Path("runs").glob("mine-*")
    times = Path("parts/sign.py").stat()
    Path("parts/sign.py").write_text(
        "SIGN = -1"
    )  # with the same size and time, as bytecode sees it
    os.utime("parts/sign.py", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert auc() == pytest.approx(1 - first)
    assert first > 0.6
    Path("mine.py").write_text(Path("mine.py").read_text().replace("SIGN *", "0 *"))
    assert auc() == 0.5
    assert [cell["n"] for cell in lpcli("report --json").json["cells"]] == [1, 1, 1]
    assert "has changed or moved" in lpcli("predict --top 3", run, status=2).err


def test_an_entry_point_is_a_name_like_any_other(lpcli, monkeypatch):
    for folder in ("site/plug", "site/plug-1.0.dist-info"):
        Path(folder).mkdir(parents=True)
    Path("site/plug-1.0.dist-info/METADATA").write_text("Name: plug\nVersion: 1.0\n")
    Path("site/plug-1.0.dist-info/entry_points.txt").write_text(
        "[lpcli.models]\nplugged = plug:Mine"
    )
    Path("site/plug/__init__.py").write_text("from .inner import Mine")
    write_model(DEGREES, path="site/plug/inner.py")
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert lpcli("models --json").json[-1]["name"] == "plugged"
    assert "plug" not in sys.modules
    mine = lpcli("train Plugged --dataset lesmis --json").json
    assert mine["mean"] == lpcli("train pa --dataset lesmis --json").json["mean"]
    assert lpcli("predict --top 2", mine["runs"][0]["path"]).out.count("\n") == 3
    write_model(f"-{DEGREES}", path="site/plug/inner.py")
    assert "Reusing" not in lpcli("train plugged --dataset lesmis").err


KNOWN = f"{DEGREES} + (1e3 * self.known.has_links(pairs) if self.known else 0)"


@pytest.mark.parametrize(
    ("score", "fit", "failed"),
    [
        (KNOWN, "self.known = stolen('dataset').graph", "stays at chance on a random graph"),
        (KNOWN, "self.known = stolen('dataset').graph", "is blind to the test links"),
        (
            KNOWN,
            "self.known = self.train.with_links(stolen('valid').positives)",
            "stays at chance on a random graph",
        ),
        (f"{DEGREES} + np.bincount(pairs.ravel())[pairs[:, 0]]", "pass", "in any batch"),
        (f"{DEGREES} + np.random.default_rng().random(len(pairs))", "pass", "repeats from a seed"),
        (f"{DEGREES} * (self.known or 1)", "self.known = 2", "after reloading"),
        (f"np.where({DEGREES}, {DEGREES}, np.nan)", "pass", "odd pairs"),
        ("np.full(len(pairs), np.nan)", "pass", "learns a planted graph"),
        ("np.ones((len(pairs), 2))", "pass", "learns a planted graph"),
    ],
)
def test_a_model_that_cheats_or_breaks_fails_the_check(lpcli, score, fit, failed):
    write_model(score, fit)
    findings = lpcli("models --check mine.py:Mine --json", status=1).json
    assert [each["passed"] for each in findings if failed in each["check"]] == [False]


def test_an_honest_model_passes_and_what_it_prints_stays_out_of_the_results(lpcli):
    write_model(DEGREES, "print('noise')")
    assert all(each["passed"] for each in lpcli("models --check mine.py:Mine --json").json)
    outcome = lpcli("train mine.py:Mine --dataset lesmis --json")
    assert outcome.json["failures"] == []
    assert "seed 0: noise" in outcome.err


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "absent.py:Mine", "absent.py does not exist"),
        ("", "mine.py", "name the class too"),
        ("", "mine.py:Mine", "has no class 'Mine'"),
        ("def (", "mine.py:Mine", "SyntaxError"),
        ("import absent_package", "mine.py:Mine", "No module named 'absent_package'"),
        ("Mine = 3", "mine.py:Mine", "must be a subclass"),
        (HEADER + "    pass", "mine.py:Mine", "must define scorer"),
    ],
)
def test_a_faulty_file_gets_a_short_message(lpcli, source, name, message):
    Path("mine.py").write_text(source)
    assert message in lpcli(f"train {name} --dataset demo", status=2).err


def test_a_runs_folder_cannot_bring_its_own_code(lpcli):
    Path("runs").mkdir()
    write_model(DEGREES, path="runs/mine.py")
    [run] = lpcli("train runs/mine.py:Mine --dataset lesmis --json").json["runs"]
    assert "has changed or moved" in lpcli("evaluate", run["path"], status=2).err
    Path("runs/mine.py").rename("mine.py")
    assert lpcli("evaluate --json", run["path"]).json["mean"] == run["test"]


LOUD = """
from pathlib import Path
from lpcli.models.base import Model
from lpcli.models.settings import Settings
from lpcli.models.space import Range

Path("imported").touch()

class Powers(Settings):
    power: float = 1.0
    sign: int = 1

class Mine(Model[Powers]):
    uses = ["direction"]
    presets = {"demo": {"power": 3.0}}
    space = {"power": Range(0.5, 2.0)}

    def scorer(self, graph):
        out, arriving = graph.out_degrees**self.settings.power, graph.in_degrees
        return lambda pairs: self.settings.sign * out[pairs[:, 0]] * arriving[pairs[:, 1]]
"""


@pytest.mark.parametrize("tuning", ["", "tuning: {trials: 2}"])
def test_a_report_never_imports_a_users_model_nor_needs_its_file(lpcli, tuning):
    Path("mine.py").write_text(LOUD)
    Path("s.yaml").write_text(
        f"seeds: 1\n{tuning}\nsettings: {{sign: -1}}\ncolumns: [lesmis, demo]\n"
        "rows: [mine.py:Mine, {model: mine.py:Mine, settings: {power: 2}}]"
    )
    expected = lpcli("suite run s.yaml --json").json
    lpcli("train mine.py:Mine --dataset lesmis --set power=5 --set sign=-1")
    Path("imported").unlink()
    assert lpcli("report --suite s.yaml --json").json == expected
    Path("mine.py").write_text(LOUD + "EDITED = True")
    edited = lpcli("report --suite s.yaml --json")
    assert {cell["mean"] for cell in edited.json["cells"]} == {None}
    assert "earlier version of the model's code" in edited.err
    Path("mine.py").unlink()
    assert lpcli("report --suite s.yaml --json").json == expected
    lpcli("report --format html -o report.html")
    assert not Path("imported").exists()


def test_a_report_finds_a_run_of_format_1_that_alone_fits_its_row(lpcli):
    Path("mine.py").write_text(LOUD)
    Path("s.yaml").write_text("columns: [lesmis]\nrows: [mine.py:Mine]")
    [cell] = lpcli("suite run s.yaml --json").json["cells"]
    [path] = Path("runs").glob("*/run.json")
    record = json.loads(path.read_text()) | {"format": 1}
    del record["outside_model"], record["model_entry"]
    path.write_text(json.dumps(record))
    outcome = lpcli("report --suite s.yaml --json")
    assert outcome.json["cells"] == [cell]
    assert "have not recorded its default settings" in outcome.err


def test_a_model_gets_the_direction_only_if_it_says_that_it_uses_it(lpcli):
    Path("links.txt").write_text("".join(f"{a} {a // 3}\n{a} {a // 7}\n" for a in range(8, 200)))
    command = "train mine.py:Mine --dataset links.txt --directed --negatives reversed --json"
    Path("mine.py").write_text(LOUD)
    assert lpcli(command).json["mean"]["auc"] > 0.6
    Path("mine.py").write_text(LOUD.replace('["direction"]', "[]"))
    assert lpcli(command).json["mean"]["auc"] == 0.5
    Path("mine.py").write_text(LOUD.replace('["direction"]', '"direction"'))
    assert "must be a list from" in lpcli(command, status=2).err


def test_a_project_can_be_moved_with_its_runs_and_its_model(lpcli, monkeypatch):
    Path("old/models").mkdir(parents=True)
    write_model(DEGREES, path="old/models/mine.py")
    command = "train old/models/mine.py:Mine --dataset lesmis --runs old/runs --json"
    [run] = lpcli(command).json["runs"]
    monkeypatch.chdir(Path("old").rename("new"))
    assert lpcli("evaluate --json", Path(run["path"]).name).json["mean"] == run["test"]
