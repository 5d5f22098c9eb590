"""No command loses a file of the user's, or an option that they gave."""

import os
import shutil
import stat
from pathlib import Path

import networkx as nx
import pytest

from lpcli.files import write_output
from tests.processes import TROUBLE


@pytest.fixture
def run(lpcli):
    """A run of a suite, from a file of links and one of features."""
    graph = nx.les_miserables_graph()
    nx.to_pandas_edgelist(graph).to_csv("links.csv", index=False)
    Path("nodes.csv").write_text("id,x\n" + "".join(f"{n},{len(n) / 9}\n" for n in graph))
    Path("trouble.py").write_text(TROUBLE)
    Path("mine.yaml").write_text("columns: [{dataset: links.csv, features: nodes.csv}]\nrows: [aa]")
    lpcli("suite run mine.yaml")
    return next(Path("runs").glob("aa-*"))


def test_no_output_replaces_what_the_runs_were_made_from(lpcli, run):
    Path("alias.csv").symlink_to("links.csv")
    os.link("links.csv", "twin.csv")
    sources = ["links.csv", "nodes.csv", "mine.yaml", "alias.csv", "twin.csv", run / "run.json"]
    for source in [*sources, next(Path("runs/graphs").glob("*/dataset.json"))]:
        before = Path(source).read_bytes()
        for command in ("report", f"predict {run} --top 3"):
            assert "Choose another name" in lpcli(command, "-o", source, status=2).err
        assert Path(source).read_bytes() == before


def test_a_moved_project_keeps_its_sources(lpcli, run, tmp_path, monkeypatch):
    Path("moved").mkdir()
    for name in ("links.csv", "runs"):
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    lpcli("report -o links.csv", status=2)


def test_no_output_replaces_an_input_of_its_command(lpcli, run):
    Path("asked.csv").write_text("source,target,why\nCosette,Myriel,a hunch\n")
    Path("all.yaml").write_text("include: [other.yaml]")
    Path("other.yaml").write_text("columns: [demo]\nrows: [trouble.py:Trouble]")
    assert "reads it" in lpcli(f"predict {run} --pairs asked.csv -o ./asked.csv", status=2).err
    for name in ("all.yaml", "other.yaml", "trouble.py"):
        assert "reads it" in lpcli(f"report --suite all.yaml -o {name}", status=2).err


def test_an_earlier_output_is_replaced_even_under_a_sources_name(lpcli, run):
    Path("out").mkdir()
    for output in ("out/links.csv", "runs/top.csv"):
        for count in (2, 3):
            lpcli(f"predict {run} --top {count} -o {output}")
            assert len(Path(output).read_text().splitlines()) == 1 + count


def test_an_output_that_fails_halfway_leaves_the_earlier_one(tmp_path):
    def lines():
        yield "half"
        raise OSError

    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(OSError):  # noqa: PT011
        write_output(path, lines())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_output_keeps_its_link_and_its_mode_and_can_be_a_pipe(tmp_path):
    real, link, pipe = (tmp_path / name for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    write_output(link, ["new"])
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (
        True,
        "new",
        0o600,
    )
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_output(pipe, ["through"])
    assert os.read(reader, 99) == b"through"
    os.close(reader)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("train aa --dataset demo --dataset lesmis", "--dataset"),
        ("prepare a.csv --features one.csv --features=two.csv", "--features"),
        ("prepare a.csv --header --no-header", "--header"),
        ("report -o a.txt --output b.txt", "--output"),
        ("suite run quickstart --seeds 1 --seeds 2", "--seeds"),
        ("train gcn --dataset demo --set lr=0.1 --set lr=0.2", "lr twice"),
        ("ablate gcn --dataset demo --vary layers=1 --vary layers=2", "layers twice"),
    ],
)
def test_an_option_with_one_value_is_refused_twice(lpcli, command, option):
    assert option in lpcli(command, status=2).err


def test_each_node_that_is_asked_about_gets_its_list(lpcli, run):
    def found(nodes):
        return lpcli(f"predict {run} --top 3 --json {nodes}").json["predictions"]

    assert found("--node Cosette --node Myriel") == found("--node Cosette") + found("--node Myriel")
