"""Which edits of a user's model keep its runs, whether today's or those of version 0.2."""

import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from lpcli.models.outside_syntax import syntax_digest
from tests.old_runs import store_old_run

SOURCE = '''
import a, b

class Net(a.Module):
    """A network."""

    def score(self, x, *, scale=1.0, names={**b.NAMES, "é": None}):
        if x:
            x = (x + 1) * scale
        self.last = x
        return f"{x!r:>{scale}} and {x:\\N{DEGREE SIGN}^9}" "."

def nothing():
    pass
'''
MODEL = """
import sys
sys.path.insert(0, "library")
from signs import SIGN
from lpcli.models.base import Model
from lpcli.models.settings import Settings
from lpcli.models.space import Range

class Powers(Settings):
    power: float = 1.0

class Mine(Model[Powers]):
    space = {"power": Range(0.5, 2.0)}

    def scorer(self, graph):
        return lambda pairs: SIGN * (graph.degrees[pairs] ** self.settings.power).sum(axis=1)
"""


def digest_after(old, new):
    assert old in SOURCE
    return syntax_digest(SOURCE.replace(old, new).encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import a, b", "# A comment\n\n\nimport a,b  # type: ignore"),
        ('"""A network."""', ""),
        ("A network.", "Another\n    text."),
        ("pass", '"""Do nothing."""'),
        ("(x + 1) * scale", "((x\n+ 1)) \\\n * (scale)"),
        ('"é"', "u'\\xe9'"),
        ('" "."', '."'),
        ("1.0", "1.00"),
        ("    ", "\t"),
        ("\n", "\r\n"),
    ],
)
def test_comments_and_layout_leave_the_hash(old, new):
    assert digest_after(old, new) == syntax_digest(SOURCE.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(x + 1) * scale", "x + 1 * scale"),
        ("        self.last", "            self.last"),
        ("1.0", "1"),
        ("x + 1", "x + True"),
        ("None", "'None'"),
        ("None", "''"),
        ("*, ", ""),
        ("a, b", "b, a"),
        (" and ", "  and "),
        ("!r", ""),
        ("^9", "^8"),
        ("pass", "pass ("),
    ],
)
def test_any_change_of_the_code_changes_the_hash(old, new):
    assert digest_after(old, new) != syntax_digest(SOURCE.encode())


def test_the_hash_is_the_one_that_stored_runs_have():
    """Python 3.11, 3.12 and 3.13 all give this. Another value would outdate every user's runs."""
    assert syntax_digest(SOURCE.encode())[:16] == "bd5d9ad5e8b8282a"


@pytest.fixture
def project(lpcli, monkeypatch):
    """A model that imports a module from another folder."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    sys.path_importer_cache.pop("library", None)
    Path("library").mkdir()
    Path("library/signs.py").write_text("SIGN = 1\n")
    Path("mine.py").write_text(MODEL)
    return lpcli


def add_comments():
    for path in (Path("mine.py"), Path("library/signs.py")):
        path.write_text(f'"""A docstring."""\n\n# A comment\n{path.read_text()}')


def assert_suite_is_current(lpcli):
    cells = lpcli("report --suite s.yaml --json").json["cells"]
    assert {cell["status"] for cell in cells} == {"ok"}
    again = lpcli("suite run s.yaml --json")
    assert "lpcli has" not in again.err
    assert "Tuning" not in again.err
    assert again.json["cells"] == cells
    for run in Path("runs").glob("mine-*"):
        lpcli(f"evaluate {run}")
    lpcli("archive --suite s.yaml -o s.zip")
    assert lpcli("report --runs s.zip --json").json["cells"] == cells
    with ZipFile("s.zip") as archive:
        for name in ("mine.py", "library/signs.py"):
            assert archive.read(f"source/{name}") == Path(name).read_bytes()


def assert_a_changed_import_outdates_the_suite(lpcli):
    Path("library/signs.py").write_text("SIGN = -1\n")
    assert lpcli("report --suite s.yaml --json").json["cells"][0]["status"] == "not run"
    assert "Reusing" not in lpcli("suite run s.yaml --dry-run").err
    for run in Path("runs").glob("mine-*"):
        assert "has changed or moved" in lpcli(f"evaluate {run}", status=2).err


@pytest.mark.slow
def test_runs_and_searches_outlive_a_comment(project):
    Path("s.yaml").write_text("tuning: {trials: 2}\ncolumns: [lesmis]\nrows: [mine.py:Mine]")
    project("suite run s.yaml")
    add_comments()
    assert_suite_is_current(project)
    assert_a_changed_import_outdates_the_suite(project)


@pytest.mark.slow
def test_a_run_of_version_0_2_is_found_and_then_outlives_a_comment_with_its_new_neighbours(project):
    Path("s.yaml").write_text("seeds: 1\ncolumns: [lesmis]\nrows: [mine.py:Mine]")
    old_run = store_old_run("lesmis", {})
    assert_suite_is_current(project)

    add_comments()
    trained = project("train mine.py:Mine --dataset lesmis --seeds 2 --json")
    assert "Reusing 1 finished run" in trained.err
    assert Path(trained.json["runs"][0]["path"]).name == old_run.name
    add_comments()
    Path("s.yaml").write_text("seeds: 2\ncolumns: [lesmis]\nrows: [mine.py:Mine]")
    assert [cell["n"] for cell in project("report --json").json["cells"]] == [2]
    assert_suite_is_current(project)
    assert_a_changed_import_outdates_the_suite(project)
