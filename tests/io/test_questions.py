"""A file that allows two readings is asked about, and an ordinary one never is."""

import json
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import DATA_DIR
from tests.io.own_files import first_suggestion, lines, load

RING = [(node, (node + step) % 20) for step in (1, 3) for node in range(20)]
RATED = [(1 + n % 10, 1 + (n + 1 + n // 10) % 10) for n in range(30)]  # 10 users by 10 items
NON_LINKS = [(node, (node + 7) % 20) for node in range(20)]


def counts(lpcli, *words):
    document = lpcli("prepare --json", *words).json
    return document["nodes"], document["edges"]


def labelled(name, yes, no):
    return f"source,target,{name}\n" + lines(RING, more=f",{yes}") + lines(NON_LINKS, more=f",{no}")


def rated(form):
    """The 30 ratings, each as a line in which n counts the rows."""
    return "".join(form.format(u=u, v=v, n=n, odd=u % 2) + "\n" for n, (u, v) in enumerate(RATED))


def ring(form):
    rows = (form.format(u=u, v=v, n=n, m=n + 1, odd=u % 2) for n, (u, v) in enumerate(RING))
    return "".join(row + "\n" for row in rows)


ASKED = {
    "a type first": ("kind,x,y\n" + ring("follows,p{u},p{v}"), "a type", 40),
    "a numbered relation": (ring("{u} 10{odd} {v}"), "more ids in common", 40),
    "a name": ("user_id,user_name,movie_id\n" + rated("u{u},name{u},m{v}"), "a name for", 30),
    "row numbers": (rated("{n},u{u},m{v}"), "a row number", 30),
    "row names": ("id,Student_1,Student_2\n" + ring("e{n},p{u},p{v}"), "--source 2", 40),
    "dates first": (ring("2024-01-1{odd},{u},{v}"), "a time", 40),
    "R's row names": ('"x" "y"\n' + ring('"{m}" {u} {v}'), "name the row", 40),
    "two kinds": ("user_id,item_id\n" + rated("{u},{v}"), "two kinds of node", 30),
    "other kinds": ("Customer ID;Movie\n" + rated("{u};{v}"), "two kinds of node", 30),
    "counts": ("20 40\n" + ring("{u} {v}"), "may count", 40),
    "three counts": ("20 20 40\n" + ring("{u} {v}"), "may count", 40),
    "one count": ("20\n" + ring("{u} {v}"), "may count", 40),
    "cp1252": (("from;to\n" + ring("Zoë{u};Zoë{v}")).encode("cp1252"), "not UTF-8", 40),
}


@pytest.mark.parametrize(("content", "cause", "links"), ASKED.values(), ids=ASKED)
def test_the_options_that_a_question_suggests_give_the_right_graph(lpcli, content, cause, links):
    Path("links.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    message = lpcli("prepare links.txt", status=2).err
    assert cause in message
    assert counts(lpcli, "links.txt", *first_suggestion(message)) == (20, links)


def test_triples_without_a_header_are_asked_about_their_ends_and_then_their_relation(lpcli):
    Path("links.txt").write_text(rated("D{u}\tbinds{odd}\tG{v}"))
    ends = first_suggestion(lpcli("prepare links.txt", status=2).err)
    relation = first_suggestion(lpcli("prepare links.txt", *ends, status=2).err)
    assert [*ends, *relation] == ["--source", "1", "--target", "3", "--relation", "2"]
    for options in ([*ends, *relation], relation):
        assert counts(lpcli, "links.txt", *options) == (20, 30)


def test_a_weight_does_not_stand_in_for_a_missing_end(lpcli):
    Path("links.csv").write_text("target,weight,date\n" + ring("p{v},{m},2024-01-1{odd}"))
    assert "weight looks like a time or a weight" in lpcli("prepare links.csv", status=2).err


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("target,date\n", "p{v},2024-01-1{odd}"),
        ("", "2024-01-1{odd} 08:00,p{v}"),
        ("user,timestamp\n", "p{v},170000000{odd}"),
        ("source,weight\n", "p{v},{odd}.5"),
    ],
)
def test_a_time_or_a_weight_in_one_of_two_columns_is_no_end_unless_asked_for(lpcli, header, form):
    Path("links.csv").write_text(header + ring(form))
    message = lpcli("prepare links.csv", status=2).err
    assert "one end of the links may be missing" in " ".join(message.split())
    assert counts(lpcli, "links.csv", *first_suggestion(message)) == (22, 20)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("key,value\n", "p{u},p{v}"),
        ("", "p{u},17000000{v:02}"),
        ("", "{u}-Jan-2024,{v}-Jan-2024"),
    ],
)
def test_two_columns_of_ids_that_only_resemble_times_or_weights_are_read(tmp_path, header, form):
    rows = "".join(form.format(u=u + 1, v=v + 1) + "\n" for u, v in RING)
    (path := tmp_path / "links.csv").write_text(header + rows)
    assert len(load(path, header=bool(header)).graph.links) == 40


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("label", "1.0", "0.0"),
        ("Label", "True", "False"),
        ("is_link", "yes", "no"),
        ("y", "+1", "-1"),
        ("rating", "4.5", "-10"),
        ("weight", "1", "0"),
        ("opinion", "1", "-1"),
        ("opinion", "trust", "distrust"),
        ("sign", "+", "-"),
    ],
)
def test_rows_that_may_be_no_links_are_asked_about(lpcli, name, yes, no):
    Path("links.csv").write_text(labelled(name, yes, no))
    keep, drop = lpcli("prepare links.csv", status=2).err.split(", or ")
    assert counts(lpcli, "links.csv", *first_suggestion(keep)) == (20, 60)
    assert counts(lpcli, "links.csv", *first_suggestion(drop.replace("4.5", "4"))) == (20, 40)
    Path("links.csv").write_text(labelled(name, no, no))  # one value says nothing
    assert counts(lpcli, "links.csv") == (20, 60)


ORDINARY = {
    "two columns": lambda a, b, n: (a, b),
    "weights": lambda a, b, n: (a, b, 1 + n % 5),
    "fractions and times": lambda a, b, n: (a, b, f"0.{n + 1}", 1_000_000_000 + n),
    "one type last": lambda a, b, n: (a, b, "friend"),
    "Gephi": lambda a, b, n: (a, b, "Undirected", n, "", n % 3 - 1),
}
HEADERS = {"Gephi": "Source,Target,Type,Id,Label,Weight\n"}


@pytest.mark.parametrize("form", ORDINARY)
@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from(["{}", "n{}", "Node {}"]), st.integers(0, 3))
def test_an_ordinary_file_is_never_asked_about(tmp_path_factory, form, seed, naming, kind):
    size = 15 + seed % 60
    graph = [
        nx.gnm_random_graph(size, 3 * size, seed),
        nx.barabasi_albert_graph(size, 2, seed),
        nx.cycle_graph(size),
        nx.star_graph(size),
    ][kind]
    rows = [ORDINARY[form](*map(naming.format, link), n) for n, link in enumerate(graph.edges)]
    path = tmp_path_factory.mktemp("ordinary") / "links.csv"
    path.write_text(HEADERS.get(form, "") + lines(rows))
    assert load(path).statistics.edges == len(graph.edges)


@pytest.mark.parametrize("header", ["user_id,friend_id", "Person,Friend", "paper,cited", "u,i"])
def test_names_that_fit_one_kind_of_node_are_not_asked_about(lpcli, header):
    Path("links.csv").write_text(f"{header}\n" + lines([(f"p{u}", f"p{v}") for u, v in RING]))
    assert counts(lpcli, "links.csv") == (20, 40)


def test_a_column_that_is_the_time_is_no_end(lpcli):
    Path("links.csv").write_text("when,x,y\n" + lines([(n, *row) for n, row in enumerate(RING)]))
    assert counts(lpcli, "links.csv", "--time", "when") == (20, 40)
    assert (
        "cannot also be the time"
        in lpcli("prepare links.csv --time x --source x --target y", status=2).err
    )


def test_prepare_shows_the_first_links_as_it_read_them(lpcli):
    rows = [(f" p{u}", f"[b]p{v}", f'"{n},5"', f"{n + 1}.1.2024") for n, (u, v) in enumerate(RATED)]
    Path("links.csv").write_text("u,v,w,t\n" + lines(rows))
    options = "links.csv --weight w --min-weight 1"
    assert lpcli(f"prepare {options} --json").json["first_links"] == [
        {"source": "p2", "target": "[b]p3", "weight": "1.5", "time": "2024-01-02"},
        {"source": "p3", "target": "[b]p4", "weight": "2.5", "time": "2024-01-03"},
        {"source": "p4", "target": "[b]p5", "weight": "3.5", "time": "2024-01-04"},
    ]
    assert "p2 [b]p3 1.5 2024-01-02" in lpcli(f"prepare {options}").text


def test_every_command_says_how_it_read_the_file(lpcli):
    Path("links.csv").write_text("from,to,note\n" + lines([*RING, RING[0]], more=",x"))
    ends = "lpcli read the sources from column 'from' and the targets from column 'to'."
    said = f"20 nodes, 40 links from 41 rows. {ends} Column 'note' is ignored."
    Path("mine.yaml").write_text("columns: [links.csv]\nrows: [aa]")
    for command in ("train aa --dataset links.csv", "suite run mine.yaml --dry-run"):
        assert lpcli(command).err.count(said) == 1
    err = lpcli("predict --pairs links.csv", *Path("runs").glob("aa-*")).err
    assert f"links.csv: 41 pairs. {ends} Column 'note' is kept." in err


def test_predict_says_that_it_replaces_earlier_scores(lpcli):
    Path("links.csv").write_text("from,to\n" + lines(RING))
    Path("asked.csv").write_text("from,to,score,probability,why\n" + lines(RING, more=",-7,-7,x"))
    lpcli("train aa --dataset links.csv")
    err = lpcli("predict --pairs asked.csv -o scored.csv", *Path("runs").glob("aa-*")).err
    assert "Columns 'score' and 'probability' are replaced. Column 'why' is kept." in err
    assert ",-7" not in Path("scored.csv").read_text()


def test_pairs_go_by_their_header_and_a_node_names_its_side(lpcli):
    Path("links.csv").write_text("buyer,thing\n" + lines([*RATED, (2, 1), (2, 2), (5, 7)]))
    [run] = lpcli("train pa --dataset links.csv --bipartite --json").json["runs"]

    def predicted(*words, status=0):
        outcome = lpcli("predict --json", run["path"], *words, status=status)
        rows = outcome.err if status else json.loads(outcome.out)["predictions"]
        return rows if status else [(row["source"], row["target"]) for row in rows]

    for header in ("thing,buyer", "target,source", "Thing,who"):
        Path("pairs.csv").write_text(f"{header}\n7,2\n")
        assert predicted("--pairs", "pairs.csv") == [("2", "7")]
    Path("pairs.csv").write_text("x,y\n7,2\n")
    assert "Call them buyer and thing" in predicted("--pairs", "pairs.csv", status=2)
    assert "--node buyer:7 or --node thing:7" in predicted("--node", "7", status=2)
    assert {source for source, _ in predicted("--node", "buyer:7")} == {"7"}
    assert {target for _, target in predicted("--node", "target:7")} == {"7"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("soc-sign-bitcoinalpha.csv.gz", (3783, 14_124)),
        ("CollegeMsg.txt.gz", (1899, 13_838)),
        ("ml_enron.csv.gz", (184, 2097)),
        ("ic_admat_dgc.txt", (204 + 210, 1476)),
    ],
)
def test_public_files_load_at_once_or_with_the_first_suggestion(lpcli, name, expected):
    if not DATA_DIR or not (path := DATA_DIR / "own" / name).exists():
        pytest.skip(f"own/{name} is not in LPCLI_DATA")
    first = lpcli("prepare", path, status=None)
    assert counts(lpcli, path, *(first_suggestion(first.err) if first.status else [])) == expected
