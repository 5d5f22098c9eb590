"""How tables look: their spans, their alignment, their names, and the notes under them."""

import re
from pathlib import Path

import pytest

from lpcli.api import report
from lpcli.datasets.catalog import SOURCES
from lpcli.errors import InputError
from lpcli.models.registry import MODELS
from lpcli.reports.formats.markdown import markdown_grid, markdown_notes
from lpcli.reports.names import DATASET_TITLES, MODEL_TITLES
from lpcli.runs import reference
from lpcli.runs.record_set import RecordSet
from lpcli.runs.records import slug
from tests.reports.made_up_runs import CPU, GPU, cells_of, made_up_run, ship_full_table, ship_scores

MINE = "report --suite mine.yaml --reference"


@pytest.fixture(autouse=True)
def shipped(tmp_path, monkeypatch):
    """An empty folder in place of the reference results that come with lpcli."""
    monkeypatch.setattr(reference, "FOLDER", tmp_path / "shipped")


def notes(lpcli, command):
    return lpcli(f"{command} --json").json["tables"][0]["notes"]


def near(score, count=3):
    return [score + 0.001 * seed for seed in range(count)]


@pytest.mark.parametrize("columns", [80, 120])
def test_a_datasets_columns_share_a_panel_that_fits_the_terminal(lpcli, monkeypatch, columns):
    ship_full_table("heterophily")
    monkeypatch.setenv("COLUMNS", str(columns))
    shown = report(suite="heterophily", reference=True, against="GCN").render()
    assert max(map(len, shown.splitlines())) <= columns
    _, *panels, _ = shown.split("\n\n")
    titles = []
    for panel in panels:
        spans, subheaders, _, *rows = panel.splitlines()
        own_titles = re.findall(r"─ (\w[\w ]*) ─", spans)
        assert subheaders.split() == ["Model", *["AUC", "paper", "Δ", "p"] * len(own_titles)]
        assert len(rows) == 6
        titles += own_titles
    assert titles == list(dict.fromkeys(cell.column.title for cell in cells_of("heterophily")))


def test_numbers_align_at_their_decimal_points_in_the_terminal(lpcli):
    Path("mine.yaml").write_text("{seeds: 3, columns: [lesmis], rows: [aa, cn, pa]}")
    ship_scores("mine.yaml", {"aa": [1, 1, 1], "cn": [0.2, 0.5, 0.8], "pa": [0.05]})
    rows = re.findall(r"(?m)^(?:AA|CN|PA) .*", lpcli(MINE).out)
    assert [" ".join(row.split()) for row in rows] == [
        "AA 100.00 ± 0.00",
        "CN 50.00 ± 30.00",
        "PA 5.00 (1)",
    ]
    assert len({row.index(".") for row in rows}) == 1


def test_readers_get_the_papers_names_and_programs_keep_theirs(lpcli):
    Path("mine.yaml").write_text("{seeds: 3, columns: [usair], rows: [sage, aa]}")
    ship_scores("mine.yaml", {"sage": near(0.9), "aa": near(0.8)})
    for command in (MINE, "report --reference"):
        for form in ("table", "markdown", "latex"):
            shown = lpcli(f"{command} --format {form}").out
            assert "GraphSAGE" in shown
            assert "USAir" in shown
        for name in ("sage", "GraphSAGE"):
            cells = lpcli(f"{command} --against {name} --json").json["cells"]
            found = {(cell["label"], cell["dataset"]): cell["difference"] for cell in cells}
            assert found == {("sage", "usair"): None, ("aa", "usair"): pytest.approx(-0.1)}


def test_two_rows_never_get_one_name(lpcli):
    Path("mine.yaml").write_text("{columns: [lesmis], rows: [{model: cn, label: AA}, aa]}")
    assert "AA not run aa not run" in lpcli(MINE).text


def test_the_titles_are_of_registered_names_and_keep_the_names_of_chart_files():
    assert MODEL_TITLES.keys() <= MODELS.keys()
    assert DATASET_TITLES.keys() <= SOURCES.keys()
    assert [title for name, title in DATASET_TITLES.items() if slug(title) != name] == []


def test_a_latex_label_holds_mathematics_and_a_plain_label_does_not(lpcli):
    Path("mine.yaml").write_text(r"""
    seeds: 3
    columns: [{dataset: lesmis, latex_label: 'G$_1$'}]
    rows:
      - {model: aa, label: Ours, latex_label: 'Ours_a & $\alpha^{2}$ for \$5'}
      - {model: cn, label: 'Ours $x$'}
    """)
    ship_scores("mine.yaml", {"Ours": near(0.9), "Ours $x$": near(0.8)})
    latex = lpcli(f"{MINE} --against Ours --latex").out
    assert latex.count(r"Ours\_a \& $\alpha^{2}$ for \$5") == 2  # in its row, and in the notes
    assert "\nOurs \\$x\\$ & " in latex
    assert "{G$_1$}" in latex
    assert "alpha" not in lpcli(MINE).out


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("$x", "never closed"),
        ("$x}{$", "braces"),
        ("$5%$", r"write \%"),
        ("$$x$$", "single dollar"),
    ],
)
def test_a_latex_label_that_would_break_the_table_is_refused(lpcli, label, message):
    Path("mine.yaml").write_text(
        f"{{columns: [lesmis], rows: [{{model: aa, latex_label: '{label}'}}]}}"
    )
    error = lpcli(MINE, status=2).err
    assert "rows[0].latex_label" in error
    assert message in error


def test_a_width_needs_latex_and_a_known_name(lpcli):
    assert "needs --latex" in lpcli("report --suite heart --width column", status=2).err
    heart = report(suite="heart")
    assert r"\begin{table*}" in heart.render("latex")
    assert r"\begin{table}" in heart.render("latex", width="column")
    with pytest.raises(InputError, match="width"):
        heart.render("latex", width="wide")


def test_a_reproduction_has_a_line_for_each_model_and_ends_with_its_tally(lpcli):
    Path("mine.yaml").write_text("""
    source: A paper
    seeds: 3
    columns: [lesmis]
    rows:
      - {model: aa, published: {lesmis: 80.2}}
      - {model: cn, published: {lesmis: 70.2}}
      - {model: ra, published: {lesmis: 50.5}}
      - {model: pa, published: {lesmis: 50.1 ± 9.0}}
      - {model: ppr, published: {lesmis: 99.5}}
    """)
    scores = {"aa": near(0.8), "cn": near(0.7), "ra": near(0.6), "pa": near(0.5), "ppr": []}
    ship_scores("mine.yaml", scores)
    [table] = report(suite="mine.yaml", reference=True).tables
    assert [line.cells[1].text for line in table.lines] == ["≈", "≈", ">", "?", ""]
    assert "RA 60.10 ± 0.10 > 50.5 PA" in lpcli(MINE).text
    assert len(markdown_grid(table).splitlines()) == 2 + len(scores)
    assert len(table.notes) == 3
    tally = (
        "Of 4 figures compared at a margin of two standard errors, 2 agree with the paper (≈); "
        "1 is higher (>) and 1 is too noisy to tell (?)."
    )
    assert lpcli(MINE).text.endswith(tally)
    assert markdown_notes(table).endswith(tally.replace(">", r"\>"))


def test_the_notes_say_nothing_of_what_the_table_lacks(lpcli):
    assert notes(lpcli, "report --suite heterophily --against GCN") == [
        "Published figures are from Di Francesco et al. 2024 (arXiv 2402.14802v1), Table 2."
    ]
    Path("mine.yaml").write_text("{columns: [lesmis], rows: [aa, cn]}")
    ship_scores("mine.yaml", {"aa": [0.8], "cn": []})
    assert notes(lpcli, f"{MINE} --against aa")[0] == "Test AUC in percent, from one run."
    assert "Δ" not in lpcli(f"{MINE} --against aa").out


def test_the_full_account_is_in_json_and_html_only(lpcli):
    Path("mine.yaml").write_text("{seeds: 3, columns: [lesmis], rows: [aa, cn]}")
    ship_scores("mine.yaml", {"aa": near(0.8), "cn": near(0.7)})
    for form in ("table", "markdown", "latex", "json", "html"):
        shown = lpcli(f"{MINE} --format {form}").text
        for detail in ("80/10/10", "fingerprints: lesmis 00000000", "too few shared splits"):
            assert (detail in shown) == (form in ("json", "html")), (form, detail)


def test_the_notes_give_the_runs_of_each_dataset_and_only_an_odd_cell_counts_its_own(lpcli):
    Path("mine.yaml").write_text(
        "{seeds: 4, columns: [lesmis, cora, {dataset: demo, seeds: 2}], rows: [aa, cn]}"
    )
    ship_scores("mine.yaml", {"aa": near(0.8, 4), "cn": near(0.7, 4)})
    assert "over 4 splits (demo: 2 splits); best" in lpcli(MINE).text
    assert not re.search(r"\(\d\)", lpcli(MINE).out)
    ship_scores("mine.yaml", {"aa": near(0.8, 4), "cn": near(0.7, 2)})
    assert re.findall(r"\(\d\)", lpcli(MINE).out) == ["(2)", "(2)"]
    assert "the number of runs in brackets" in lpcli(MINE).text


@pytest.mark.parametrize(
    ("own", "start", "marks"),
    [
        ([], "Measured figures are", (0, 0)),
        (["cn lesmis", "cn demo"], "Except for CN, measured figures are", (0, 0)),
        (["cn lesmis"], "Unless marked °, measured figures are", (0, 1)),
        (["cn lesmis", "aa lesmis", "pa lesmis", "pa demo"], "Figures marked ¶ are", (2, 0)),
    ],
)
def test_reference_results_are_told_apart_with_the_fewest_marks(lpcli, own, start, marks):
    Path("mine.yaml").write_text("{columns: [lesmis, demo], rows: [aa, cn, pa]}")
    lpcli("suite run mine.yaml --runs maintainer")
    lpcli("archive --suite mine.yaml --runs maintainer -o all.zip")
    runs = report(runs="all.zip").tables[0].entries
    reference.write_reference(
        RecordSet(runs=[run for column in runs.values() for entry in column for run in entry.runs])
    )
    for cell in own:
        lpcli("train {} --dataset {}".format(*cell.split()))
    _, grid, text = lpcli(MINE).out.split("\n\n")
    assert (grid.count("¶"), grid.count("°")) == marks
    assert f"{start} lpcli's reference results (run on" in " ".join(text.split())


def test_the_notes_name_each_machine_of_the_reference_results(lpcli):
    Path("mine.yaml").write_text("{columns: [lesmis], rows: [aa, gcn]}")
    aa, gcn = cells_of("mine.yaml")
    runs = [made_up_run(aa, 0, 0, 0.8, CPU), made_up_run(gcn, 0, 0, 0.9, GPU)]
    reference.write_reference(RecordSet(runs=runs))
    assert notes(lpcli, MINE)[-1].endswith("(run on Some CPU and Some GPU).")


@pytest.mark.parametrize(
    ("leads", "excludes_zero", "rejects", "explanation"),
    [
        (near(0.05, 3), True, False, "the test needs 6 splits to reject"),
        ([*near(0.001, 7), 0.4], False, True, "the interval assumes normal differences"),
        (near(0.05, 8), True, True, None),
        ([0.05, -0.04, 0.01], False, False, None),
    ],
)
def test_an_interval_and_a_p_value_that_disagree_are_explained(
    lpcli, leads, excludes_zero, rejects, explanation
):
    Path("mine.yaml").write_text(f"{{seeds: {len(leads)}, columns: [lesmis], rows: [aa, cn]}}")
    ship_scores("mine.yaml", {"aa": [0.5 + lead for lead in leads], "cn": [0.5] * len(leads)})
    cell = lpcli(f"{MINE} --against cn --json").json["cells"][0]
    assert (cell["difference_interval"][0] > 0, cell["p_value"] < 0.05) == (excludes_zero, rejects)
    shown = lpcli(f"{MINE} --against cn").text
    assert explanation in shown if explanation else "An interval" not in shown


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        # The least two-sided p on n splits is 2/2^n, and Holm doubles it for two comparisons.
        (
            "--seeds 6",
            "no difference in a table of 3 rows can reach p < 0.05. That takes 7 splits.",
        ),
        ("--seeds 7", None),
        ("--seeds 6 --model aa --model cn", None),
        ("--seeds 2 --model aa", None),
        ("--seeds 2 --split-seed 0", "on one split it takes 3 seeds"),
        ("--seeds 3 --split-seed 0", None),
        ("--seeds 1 --model aa --model cn", None),
        ("--seeds 7 --shard 1/2", None),
    ],
)
def test_a_suite_warns_beforehand_if_no_test_could_reject(lpcli, options, warning):
    Path("mine.yaml").write_text("{columns: [lesmis], rows: [aa, cn, gcn]}")
    messages = lpcli(f"suite run mine.yaml --dry-run {options}").err
    assert warning in messages if warning else "Too few seeds" not in messages


def test_the_warning_comes_before_the_first_run(lpcli):
    Path("mine.yaml").write_text("{seeds: 2, columns: [lesmis], rows: [aa, cn]}")
    messages = lpcli("suite run mine.yaml").err
    assert messages.index("Too few seeds") < messages.index("runs to do")
