import re

import pytest

from lpcli.errors import InputError
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import bundled_suites, read_with_includes
from lpcli.experiments.suites.yaml_text import parse_yaml
from lpcli.models.registry import MODELS

COLUMNS = "columns: [demo]\n"
ALIAS_BOMB = "a0: &a0 {k: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40)
)


@pytest.fixture
def grids(tmp_path):
    def read(text, **choices):
        (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
        return make_grids(read_with_includes(str(tmp_path / "mine.yaml")), Choices(**choices))

    return read


def test_yaml_values_mean_what_they_look_like():
    values = parse_yaml("[1e-3, 010, no, true, null, 2024-01-01, 1:30, .5, '1']", "test")
    assert values == [0.001, 10, "no", True, None, "2024-01-01", "1:30", 0.5, "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "mine.yaml: expected `key: value` lines"),
        ("rows: [cn", "mine.yaml, line 1"),
        ("seeds: 1\nseeds: 2", "line 2: the key 'seeds' appears twice"),
        ("colums: [demo]", "unknown key 'colums'; did you mean 'columns'?"),
        (COLUMNS, "rows: list at least one model"),
        (COLUMNS + "rows: [cn]\nseeds: 0", "seeds: should be greater than or equal to 1"),
        (COLUMNS + "rows: [cn]\nseeds: true", "seeds: should be a valid integer"),
        (COLUMNS + "rows: [cn, seig]", "rows[1].model: unknown model 'seig'; did you mean 'sieg'?"),
        (COLUMNS + "rows: [cn, cn]", "rows[1].label: 'cn' is already a row"),
        (COLUMNS + "rows: [{label: x}]", "rows[0].model: this key is required"),
        (COLUMNS + "rows: [{model: gcn, settings: {hiden: 8}}]", "did you mean 'hidden'?"),
        (
            COLUMNS + "rows: [{model: gcn, settings: {lr: fast}}]",
            "rows[0] on demo: settings of gcn: lr:",
        ),
        (COLUMNS + "rows: [{model: gcn, settings: {lr: 1e999}}]", "lr: should be a finite number"),
        (COLUMNS + "rows: [gcn]\nsettings: {hops: 1}", "settings: unknown setting 'hops'"),
        (
            COLUMNS + "rows: [{model: cn, per_dataset: {cora: {}}}]",
            "rows[0].per_dataset: unknown column",
        ),
        (COLUMNS + "rows: [{model: cn, published: {demo: 50}}]", "source: say where"),
        (
            COLUMNS + "rows: [{model: cn, published: {demo: high}}]",
            "rows[0].published.demo: write a",
        ),
        (COLUMNS + "rows: [cn]\nlead: {row: cn, over: [aa]}", "lead: unknown row 'aa'"),
        ("columns: [corra]\nrows: [cn]", "columns[0].dataset: unknown dataset 'corra'"),
        ("columns: [demo, DEMO]\nrows: [cn]", "columns[1].dataset: 'demo' is already a column"),
        ("columns: [{dataset: demo, split: 80/10}]\nrows: [cn]", "columns[0].split: write"),
        ("columns: [{dataset: demo, split: official}]\nrows: [cn]", "demo cannot be split"),
        ("columns: [{dataset: ogbl-ddi, split: 80/10/10}]\nrows: [cn]", "cannot be split"),
        ("columns: [{dataset: demo, negatives: easy}]\nrows: [cn]", "columns[0].negatives: should"),
        (ALIAS_BOMB, "with its aliases written out it has over 100,000 values"),
        ("a: &a [*a]", "with its aliases written out"),
        ("a: " + "[" * 5000, "nested too deeply"),
        (COLUMNS + "rows: [cn]\nseeds: 1000\nsplits: 1000", "over 200,000 runs"),
        ("include: [nothing]", "include: no file"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_reported_with_its_key(grids, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        grids(text)


def test_settings_resolve_from_defaults_to_the_command_line(grids):
    text = """
    settings: {epochs: 1, patience: 1, lr: 1, dropout: 0.1, negative_ratio: 1}
    columns:
      - {dataset: minesweeper, settings: {patience: 2, lr: 2, dropout: 0.2, negative_ratio: 2}}
    rows:
      - cn
      - model: gcn
        settings: {lr: 3, dropout: 0.3, negative_ratio: 3}
        per_dataset: {minesweeper: {dropout: 0.4, negative_ratio: 4}}
    """
    [grid] = grids(text, overrides={"negative_ratio": 5})
    heuristic, gcn = grid.cells
    keys = "decoder_hidden", "hidden", "epochs", "patience", "lr", "dropout", "negative_ratio"
    assert [gcn.setup.settings[key] for key in keys] == [32, 32, 1, 2, 3, 0.4, 5]
    assert (heuristic.setup.settings, heuristic.as_declared, gcn.as_declared) == ({}, True, False)


@pytest.mark.parametrize(
    ("declared", "choices", "expected"),
    [
        ("", {}, {(0, 0)}),
        ("seeds: 2", {}, {(0, 0), (1, 1)}),
        ("seeds: 2\nsplits: 2", {}, {(0, 0), (0, 1), (1, 0), (1, 1)}),
        ("seeds: 2\nsplits: 2", {"seeds": 3}, {(0, 0), (1, 1), (2, 2)}),
        ("seeds: 2", {"split_seed": 7}, {(7, 0), (7, 1)}),
        ("seeds: 2", {"seed": 5}, {(5, 5)}),
    ],
)
def test_seeds_and_splits(grids, declared, choices, expected):
    [grid] = grids(f"{COLUMNS}rows: [cn]\n{declared}", **choices)
    assert set(grid.columns[0].seeds) == expected


def test_an_official_split_is_one_split_whatever_the_seeds(grids):
    [grid] = grids("columns: [ogbl-ddi]\nrows: [cn]\nseeds: 2\nsplits: 3")
    assert grid.columns[0].seeds == [(0, 0), (0, 1)]


@pytest.mark.parametrize("name", bundled_suites())
def test_a_bundled_suite_is_valid(name):
    assert make_grids(read_with_includes(name), Choices(datasets=["demo"]))


def test_a_suite_that_includes_itself_is_read_once(grids):
    assert [
        grid.name for grid in grids(f"{COLUMNS}rows: [cn]\ninclude: [mine.yaml, quickstart]")
    ] == ["mine", "quickstart"]


PAPERS = {grid.name: grid for grid in make_grids(read_with_includes("papers"), Choices())}


def test_papers_includes_every_table():
    assert PAPERS.keys() == bundled_suites().keys() - {
        "papers",
        "quickstart",
        "compare",
        "leaderboard",
        "directed",
        "recommendation",
        "temporal",
        "full-ranking",
        "heterophily-more",
        "ogb",
        "heart",
        "planetoid-hits",
        "knowledge-graphs",
        "plain-graphs",
    }


@pytest.mark.parametrize("name", [name for name, grid in PAPERS.items() if grid.cells])
def test_a_papers_suite_spells_out_every_setting(name):
    grid = PAPERS[name]
    for cell in grid.cells:
        column = cell.column.declared
        given = (
            grid.suite.settings
            | column.settings
            | cell.row.settings
            | cell.row.per_dataset.get(column.dataset, {})
        )
        assert MODELS[cell.setup.model].settings.model_fields.keys() - given.keys() == set(), (
            cell.row.title
        )
        assert column.split


def test_tables_share_their_common_runs_and_table_5_is_siegs_ablation():
    def setups(name):
        return {(cell.row.title, cell.setup.dataset): cell.setup for cell in PAPERS[name].cells}

    table1, table3, table4, table5 = (setups(f"sieg-table{number}") for number in (1, 3, 4, 5))
    for table in (table3, table4):
        shared = table.keys() & table5.keys()
        assert len(shared) == 6
        assert all(table[cell] == table5[cell] for cell in shared)
    assert table1["SEAL w/o NF", "ogbl-ppa"] == table5["SIEG w/o BST", "ogbl-ppa"]
    assert table1["SEAL w/ NF", "ogbl-ppa"] == table3["NGNN", "ogbl-ppa"]
    sieg = MODELS["sieg"]
    ablated = [sieg.resolve("", changes).model_dump() for changes in [{}, *sieg.variants.values()]]
    assert [
        setup.settings for (_, dataset), setup in table5.items() if dataset == "cora"
    ] == ablated
