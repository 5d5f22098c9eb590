"""What `--dataset` can name: a registered dataset, or the path of a user's own."""

import typing
from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.datasets.cache import read_through_cache
from lpcli.datasets.sources import dirlinkbench, ogb
from lpcli.datasets.sources.attributed import heterophilous, planetoid, webkb
from lpcli.datasets.sources.gowalla import GowallaFiles
from lpcli.datasets.sources.heart import HeartFiles
from lpcli.datasets.sources.knowledge_graphs import TripleFiles
from lpcli.datasets.sources.seal import SealFile
from lpcli.datasets.sources.tgb import WikiFile
from lpcli.datasets.user_files import InMemory, OwnFiles, own_origin
from lpcli.errors import InputError, refuse_options, unknown
from lpcli.io.reading import Reading
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import (
    OFFICIAL,
    Metric,
    Protocol,
    ProtocolChoices,
    RowMeaning,
    official_protocol,
    with_typed_links,
)
from lpcli.tasks.protocol_choices import chosen_protocol


class Origin(typing.Protocol):
    """Where a dataset comes from: a publisher's files, a user's own, or memory."""

    def on_disk(self, data_dir: Path | None) -> bool:
        """Say whether it can be loaded from this machine's disk, without a download."""

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Load the dataset under this name, and download any files that it lacks.

        Args:
            data_dir: A folder that is searched for its files before the cache is.
        """


@dataclass(frozen=True)
class BuiltIn:
    """The origin of a graph that lpcli makes itself, and so needs no files for."""

    def on_disk(self, data_dir: Path | None) -> bool:
        """Return True, since a generated graph never needs a download."""
        return True

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Open the built-in graph called `name`. `data_dir` is not used.

        The graph is cached. Generating it needs networkx, and computing its statistics needs SciPy,
        and both are slow to import.
        """

        def generate() -> Dataset:
            from lpcli.datasets.sources.builtin import GENERATORS

            return GENERATORS[name]()

        return read_through_cache(name, [], generate, options=name)


@dataclass(frozen=True)
class Source:
    """A dataset that has not been loaded yet, under a protocol: at first that of its literature.

    Attributes:
        summary: A few words on what its nodes and links are.
        credit: The works that it comes from.
        with_hard_negatives: Its origin with hard negatives, where such are published.
        with_direction: Its origin with direction, where it has one that is ignored by default.
    """

    name: str
    origin: Origin
    protocol: Protocol
    summary: str = ""
    credit: str = ""
    with_hard_negatives: Origin | None = None
    with_direction: Origin | None = None

    def load(self, data_dir: Path | None) -> Dataset:
        """Read the dataset, from the files that its protocol needs."""
        if self.protocol.negatives == "published-hard" and self.with_hard_negatives:
            return self.with_hard_negatives.load(self.name, data_dir)
        return self.origin.load(self.name, data_dir)

    def directed(self) -> "Source":
        """Return this source with the direction of its links."""
        if not (self.protocol.directed or self.with_direction):
            raise InputError(f"--directed does not apply to {self.name}, which is undirected.")
        protocol = self.protocol.model_copy(update={"directed": True})
        return replace(self, origin=self.with_direction or self.origin, protocol=protocol)

    def as_read_for(self, protocol: Protocol) -> "Source":
        """Return this source with or without direction, as a run under `protocol` read it."""
        return self.directed() if protocol.directed else self

    def choose(self, asked: ProtocolChoices) -> "Source":
        """Return this source with the parts of the protocol that were asked for."""
        has_published = self.with_hard_negatives is not None
        is_file = isinstance(self.origin, OwnFiles) and not self.origin.path.is_dir()
        takes_time = is_file or isinstance(self.origin, InMemory)
        try:
            protocol = chosen_protocol(self.protocol, asked, self.name, has_published, takes_time)
        except InputError:
            if isinstance(self.origin, OwnFiles) and self.origin.reading.time is None:
                self.load(None)  # a file that cannot be read has no known protocol: say that first
            raise
        return replace(self, protocol=protocol)


def _planetoid(pyg_name: str, summary: str) -> Source:
    """Make the catalogue's entry for a Planetoid citation graph, which PyG calls `pyg_name`."""
    protocol = Protocol(split="85/5/10")
    return Source(pyg_name.lower(), planetoid(pyg_name), protocol, summary, "Yang et al. 2016")


def _webkb(name: str) -> Source:
    """Make the catalogue's entry for one university's graph of WebKB."""
    credit = "Craven et al. 1998; Pei et al. 2020"
    return Source(name, webkb(name), Protocol(split="60/20/20"), "university web pages", credit)


def _heterophilous(name: str, summary: str, first_credit: str = "", suffix: str = "") -> Source:
    """Make the catalogue's entry for one of Platonov et al.'s heterophilous graphs.

    Args:
        first_credit: The work that first published the graph, if another did.
        suffix: What follows the name in its file's name.
    """
    origin = heterophilous(name.replace("-", "_") + suffix)
    credit = "; ".join(filter(None, [first_credit, "Platonov et al. 2023"]))
    return Source(name, origin, Protocol(), summary, credit)


def _gowalla() -> Source:
    """Make the catalogue's entry for Gowalla, on which every place is ranked for each user."""
    ranking = {"negatives": "all", "input_graph": "train+valid", "bipartite": True}
    protocol = official_protocol("recall@20").model_copy(update=ranking)
    credit = "Cho et al. 2011; Liang et al. 2016; Wang et al. 2019"
    return Source("gowalla", GowallaFiles(), protocol, "check-ins, in LightGCN's split", credit)


def _tgbl_wiki() -> Source:
    """Make the catalogue's entry for tgbl-wiki, which is measured as a stream of events."""
    protocol = Protocol(
        split="70/15/15",
        negatives="all",
        negatives_per_link=None,
        input_graph="train+valid",
        by_time=True,
        events=True,
        repeats=True,
        update=1,
        bipartite=True,
        metric="mrr",
    )
    credit = "Kumar et al. 2019; Huang et al. 2023"
    return Source("tgbl-wiki", WikiFile(), protocol, "a month of edits to Wikipedia", credit)


def _ogb(origin: ogb.OgbDownload, metric: Metric, summary: str) -> Source:
    """Make the catalogue's entry for an OGB dataset, with its official split and metric."""
    return Source(origin.name, origin, official_protocol(metric), summary, "Hu et al. 2020")


def _heart(pyg_name: str) -> Source:
    """Make the catalogue's entry for HeaRT's split of a Planetoid graph."""
    return Source(
        f"heart-{pyg_name.lower()}",
        HeartFiles(pyg_name),
        official_protocol("mrr"),
        f"HeaRT's split of {pyg_name}",
        "Li et al. 2023",
        with_hard_negatives=HeartFiles(pyg_name, hard=True),
    )


def _dirlinkbench(stem: str, summary: str) -> Source:
    """Make the catalogue's entry for the directed graph whose files DirLinkBench calls `stem`."""
    name = f"dir-{stem.replace('_', '-')}"
    kind = {"directed": True, "given_splits": dirlinkbench.SPLITS}
    protocol = official_protocol("hits@100").model_copy(update=kind)
    return Source(name, dirlinkbench.DirLinkBenchFiles(stem), protocol, summary, "He et al. 2025")


def _knowledge_graph(name: str, origin: TripleFiles, summary: str, credit: str) -> Source:
    """Make the catalogue's entry for a knowledge graph, on which every entity is ranked."""
    return Source(name, origin, with_typed_links(Protocol(split=OFFICIAL)), summary, credit)


def _seal(stem: str, summary: str, credit: str) -> Source:
    """Make the catalogue's entry for the graph that SEAL publishes as `stem`.mat."""
    # As in SEAL, a model sees 90% of the links when it is tested.
    protocol = Protocol(split="85/5/10", input_graph="train+valid")
    return Source(stem.lower(), SealFile(stem), protocol, summary, credit)


SOURCES = {
    source.name: source
    for source in [
        _planetoid("Cora", "citations, machine learning"),
        _planetoid("CiteSeer", "citations, computer science"),
        _planetoid("PubMed", "citations, diabetes research"),
        _webkb("texas"),
        _webkb("wisconsin"),
        _webkb("cornell"),
        _heterophilous("amazon-ratings", "products bought together"),
        _heterophilous("roman-empire", "words of a Wikipedia article"),
        _heterophilous("minesweeper", "a synthetic 100 × 100 grid"),
        _heterophilous("questions", "users answering each other"),
        _heterophilous("tolokers", "crowd workers sharing tasks"),
        _heterophilous("actor", "actors on the same Wikipedia page", "Tang et al. 2009"),
        _heterophilous(
            "chameleon", "linked Wikipedia articles", "Rozemberczki et al. 2021", "_filtered"
        ),
        _heterophilous(
            "squirrel", "linked Wikipedia articles", "Rozemberczki et al. 2021", "_filtered"
        ),
        _ogb(ogb.PPA, "hits@100", "protein associations"),
        replace(
            _ogb(ogb.CITATION2, "mrr", "citations"),
            with_direction=replace(ogb.CITATION2, directed=True),
        ),
        _ogb(ogb.VESSEL, "auc", "brain vessels"),
        _ogb(ogb.COLLAB, "hits@50", "co-authors"),
        _ogb(ogb.DDI, "hits@20", "interacting drugs"),
        _heart("Cora"),
        _heart("CiteSeer"),
        _heart("PubMed"),
        _dirlinkbench("cora_ml", "directed citations, machine learning"),
        _dirlinkbench("citeseer", "directed citations, computer science"),
        _gowalla(),
        _tgbl_wiki(),
        _knowledge_graph(
            "wn18rr",
            TripleFiles.of_conve("WN18RR"),
            "word senses from WordNet",
            "Dettmers et al. 2018",
        ),
        _knowledge_graph(
            "fb15k-237",
            TripleFiles.of_conve("FB15k-237"),
            "facts from Freebase",
            "Toutanova and Chen 2015",
        ),
        _knowledge_graph(
            "codex-s",
            TripleFiles.of_codex("codex-s"),
            "facts from Wikidata",
            "Safavi and Koutra 2020",
        ),
        _knowledge_graph(
            "umls", TripleFiles.of_conve("umls"), "biomedical concepts", "McCray 2003"
        ),
        _seal("USAir", "air routes", "Batagelj and Mrvar 2006"),
        _seal("NS", "co-authors in network science", "Newman 2006"),
        _seal("PB", "political blogs", "Adamic and Glance 2005; Ackland 2005"),
        _seal("Yeast", "protein interactions in yeast", "von Mering et al. 2002"),
        _seal("Celegans", "neurons of a worm", "Watts and Strogatz 1998"),
        _seal("Power", "an electrical grid", "Watts and Strogatz 1998"),
        _seal("Router", "internet routers", "Spring et al. 2004"),
        _seal("Ecoli", "metabolites of E. coli", "Zhang et al. 2018"),
        Source("lesmis", BuiltIn(), Protocol(), "characters of Les Misérables", "Knuth 1993"),
        Source("demo", BuiltIn(), Protocol(), "synthetic communities", "generated by lpcli"),
    ]
}


def offline_advice() -> str:
    """Write a sentence that names the datasets that need no download."""
    names = [name for name, source in SOURCES.items() if isinstance(source.origin, BuiltIn)]
    return f"These datasets need no download: {', '.join(names)}."


def find_source(
    name_or_path: str,
    base: Path = Path(),
    reading: Reading | None = None,
    row_meaning: RowMeaning = "links",
) -> Source:
    """Find a registered name, in any letter case, or else a path relative to `base`.

    With the `row_meaning` "events", a folder with a given split is read as events in time.
    """
    reading = reading or Reading()
    if name_or_path.lower() in SOURCES:
        return _with_direction_as_asked(SOURCES[name_or_path.lower()], reading)
    given = Path(name_or_path).expanduser()
    path = base / given
    is_meant_as_path = path.exists() or given.suffix or len(given.parts) > 1
    if not given.name or not is_meant_as_path:
        raise InputError(unknown("dataset", name_or_path, SOURCES))
    origin, protocol = own_origin(path, reading, base, row_meaning)
    summary = "a given split" if path.is_dir() else "your own graph"
    return Source(own_name(path.name), origin, protocol, summary)


def own_name(name: str) -> str:
    """Name a user's graph, with `./` in front if a registered dataset has that name.

    A graph called `cora` must not pass for Cora, nor take its presets.
    """
    return f"./{name}" if name.lower() in SOURCES else name


def _with_direction_as_asked(source: Source, reading: Reading) -> Source:
    """Apply --directed to a registered dataset, and refuse every other reading option."""
    options = [key for key in reading.reading_options if key != "directed"]
    refuse_options(options, f"{source.name}. It is an option for your own files")
    if reading.directed is False and source.protocol.directed:
        refuse_options(["no_directed"], f"{source.name}, whose splits are of directed links")
    return source.directed() if reading.directed else source
