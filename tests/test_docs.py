"""The manual must name what exists, and its commands, examples and links must work."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs.draw_pictures import LEADERBOARD, leaderboard_svg
from docs.tables import regenerated, with_results
from lpcli.experiments.suites.suite_files import bundled_suites, read_with_includes
from lpcli.models.registry import MODELS
from tests.manual import PAGES, ROOT, blocks, commands, example_file

README = ROOT / "README.md"
PAGES_WITH_DATA = [
    ROOT / f"docs/{name}.md"
    for name in ("results", "datasets", "execution", "models", "reproducing", "tuning")
]
# tests/cli/test_paper.py runs extending.md, and compiles what it writes.
PAGES_WITHOUT_DATA = [
    page for page in PAGES if page not in [README, ROOT / "docs/extending.md", *PAGES_WITH_DATA]
]

by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_tables_are_current():
    assert [page for page, text in regenerated() if page.read_text("utf-8") != text] == []


def test_the_picture_of_the_leaderboard_is_current():
    assert LEADERBOARD.read_text("utf-8") == leaderboard_svg()


def test_a_results_table_is_written_from_runs_unless_they_would_leave_it_emptier(lpcli):
    auc = lpcli("train aa --dataset lesmis --json").json["mean"]["auc"]
    marker = "<!-- report: {datasets: [lesmis]} -->\n"
    written = with_results(f"Before\n{marker}| old |\n\nAfter\n", "runs")
    assert re.fullmatch(rf"(?s)Before\n.*\| AA .*{100 * auc:.2f}.*\|\n\nAfter\n", written)
    assert "old" not in written
    fuller = f"{marker}| aa | 1.00 |\n| cn | 2.00 |\n"
    assert with_results(fuller, "runs") == fuller


def test_every_bundled_suite_is_documented():
    text = (ROOT / "docs/suites.md").read_text("utf-8")
    assert [name for name in bundled_suites() if f"`{name}`" not in text] == []


def shortened(arguments):
    """The command on two epochs and one seed, with a large bundled suite cut to a corner."""
    if "--seeds" in arguments:
        arguments[arguments.index("--seeds") + 1] = "1"
    match arguments:
        case ["train" | "tune" | "ablate", name, *_]:
            names = [name]
        case ["suite", "run", name, *options]:
            suite = read_with_includes(name)[0].suite
            if suite.kind == "statistics":
                return [*arguments, "--dataset", "texas"]
            names = [options[i + 1] for i, word in enumerate(options) if word == "--model"]
            if not names and name != "compare.yaml":
                names = [suite.rows[0].model]
                arguments += ["--model", *names]
            defaults = {"--seeds": "1", "--dataset": suite.columns and suite.columns[0].dataset}
            arguments += [
                word for pair in defaults.items() if pair[0] not in options for word in pair
            ]
            names = names or [row.model for row in suite.rows]
        case _:
            return arguments
    has_epochs = any(n not in MODELS or hasattr(MODELS[n].resolve("", {}), "epochs") for n in names)
    is_open = not any(word.startswith("epochs=") for word in arguments)
    return arguments + ["--set", "epochs=2"] * (has_epochs and is_open)


def run_command(lpcli, words, monkeypatch, absent_data):
    """Run one line of the manual. It must succeed, unless it asks for a GPU or `absent_data`."""
    while "=" in words[0]:
        monkeypatch.setenv(*words.pop(0).split("="))
    match words:
        case ["make", "demo"]:  # after the installation, which needs a network
            [recipe] = re.findall(r"\$\(BIN\)/lpcli (.*)", (ROOT / "Makefile").read_text())
            lpcli("", *shortened(recipe.split()))
        case ["make", "test"] | ["source", ".venv/bin/activate"]:  # which is how this test runs
            pass
        case ["python", *arguments]:
            subprocess.run([sys.executable, *arguments], check=True)
        case ["lpcli", *arguments] if "--ray" in arguments:  # the cluster's tests run these
            pass
        case ["lpcli", *arguments]:
            outcome = lpcli("", *shortened(arguments), status=None)
            lacks_data = set(absent_data) & set(arguments) and "need no download" in outcome.err
            lacks_gpu = "CUDA GPUs" in outcome.err
            assert outcome.status == 0 or lacks_data or lacks_gpu, (words, outcome.err)
        case _:
            pytest.fail(f"no test runs {words}")


def run_page(page, lpcli, monkeypatch, absent_data=()):
    """Run a page's commands and examples in their order.

    Args:
        absent_data: The datasets and suites whose commands may fail for want of a download.
    """
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "1")
    for language, file, text in blocks(page):
        if language == "sh":
            for words in commands(text):
                run_command(lpcli, words, monkeypatch, absent_data)
        elif file:
            Path(file).write_text(text, "utf-8")
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
    for span in re.findall(r"`(lpcli [^`]*)`", page.read_text("utf-8")):
        if not re.search(r"\b[A-Z]+\b", span):  # with a placeholder it is a form, not a command
            run_command(lpcli, next(commands(span)), monkeypatch, absent_data)


def test_the_readme_runs_offline_except_for_the_papers_data(lpcli, monkeypatch):
    Path("my_gnn.py").write_text(example_file("extending", "my_gnn.py"), "utf-8")
    run_page(README, lpcli, monkeypatch, absent_data=["cora", "heterophily.yaml"])


def test_the_readme_reproduces_the_papers_table(lpcli, monkeypatch, real_data):
    monkeypatch.setenv("LPCLI_DATA", str(real_data("cora")))
    [text] = [text for kind, _, text in blocks(README) if kind == "sh" and "sieg-table4" in text]
    [words] = commands(text)
    run_command(lpcli, words, monkeypatch, absent_data=())


@pytest.mark.parametrize("page", PAGES_WITHOUT_DATA, ids=lambda page: page.name)
@pytest.mark.slow
def test_a_page_runs_without_datasets(page, lpcli, monkeypatch):
    run_page(page, lpcli, monkeypatch)


@pytest.mark.parametrize("page", PAGES_WITH_DATA, ids=lambda page: page.name)
def test_a_page_runs_on_the_real_datasets(page, lpcli, monkeypatch, real_data):
    monkeypatch.setenv("LPCLI_DATA", str(real_data("cora")))
    run_page(page, lpcli, monkeypatch, absent_data=["ogb"])  # most of its graphs are too large


def test_the_benchmarks_that_the_manual_names_can_be_imported():
    text = "".join(path.read_text("utf-8") for path in [*PAGES, ROOT / "Makefile"])
    for module in set(re.findall(r"-m (benchmarks\.[a-z_]+)", text)):
        assert callable(importlib.import_module(module).main)


@by_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w/]+\.md)?#?([\w-]*)\)", page.read_text("utf-8")):
        target = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"(?m)^#+ (.*)", target)
        assert anchor in ["", *(h.lower().replace(" ", "-").replace("'", "") for h in headings)]
