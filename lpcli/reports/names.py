"""How tables write the names of models and datasets: as their papers do, not as commands do."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from lpcli.experiments.suites.cells import GridColumn

# A name that is not listed is written as it is, such as node2vec, stack and ogbl-ppa.
MODEL_TITLES = {
    "cn": "CN",
    "aa": "AA",
    "ra": "RA",
    "jaccard": "Jaccard",
    "pa": "PA",
    "katz": "Katz",
    "ppr": "PPR",
    "mf": "MF",
    "complex": "ComplEx-N3",
    "rotate": "RotatE",
    "mlp": "MLP",
    "gcn": "GCN",
    "sage": "GraphSAGE",
    "gat": "GAT",
    "gin": "GIN",
    "agdn": "AGDN",
    "ps2": "PS2",
    "disenlink": "DisenLink",
    "graff-lp": "GRAFF-LP",
    "refined-gae": "Refined-GAE",
    "gae": "GAE",
    "vgae": "VGAE",
    "linear-vae": "Linear VAE",
    "arge": "ARGE",
    "s-vgae": "S-VGAE",
    "sgraphite": "sGraphite",
    "kernelgcn": "KernelGCN",
    "digae": "DiGAE",
    "seal": "SEAL",
    "ngnn": "NGNN",
    "sieg": "SIEG",
    "surel": "SUREL",
    "s3grl": "S3GRL",
    "ncn": "NCN",
    "ncnc": "NCNC",
    "buddy": "BUDDY",
    "mplp": "MPLP",
    "lpformer": "LPFormer",
    "nbfnet": "NBFNet",
    "item-knn": "ItemKNN",
    "ease": "EASE",
    "gf-cf": "GF-CF",
    "lightgcn": "LightGCN",
    "cosine": "Cosine",
    "edgebank": "EdgeBank",
    "recency": "Recency",
    "tgn": "TGN",
}

# The files of charts are named after these titles, so each has the letters of its dataset's name.
DATASET_TITLES = {
    "cora": "Cora",
    "wn18rr": "WN18RR",
    "fb15k-237": "FB15k-237",
    "codex-s": "CoDEx-S",
    "umls": "UMLS",
    "citeseer": "CiteSeer",
    "pubmed": "PubMed",
    "texas": "Texas",
    "wisconsin": "Wisconsin",
    "cornell": "Cornell",
    "amazon-ratings": "Amazon Ratings",
    "roman-empire": "Roman Empire",
    "minesweeper": "Minesweeper",
    "questions": "Questions",
    "tolokers": "Tolokers",
    "actor": "Actor",
    "chameleon": "Chameleon",
    "squirrel": "Squirrel",
    "heart-cora": "HeaRT Cora",
    "heart-citeseer": "HeaRT CiteSeer",
    "heart-pubmed": "HeaRT PubMed",
    "dir-cora-ml": "Dir. Cora-ML",
    "dir-citeseer": "Dir. CiteSeer",
    "gowalla": "Gowalla",
    "usair": "USAir",
    "ns": "NS",
    "pb": "PB",
    "yeast": "Yeast",
    "celegans": "Celegans",
    "power": "Power",
    "router": "Router",
    "ecoli": "Ecoli",
}


def model_title(name: str) -> str:
    """Write a model's name as its paper does, such as GraphSAGE for `sage`."""
    return MODEL_TITLES.get(name, name)


def dataset_title(name: str) -> str:
    """Write a dataset's name as papers do, such as USAir for `usair`."""
    return DATASET_TITLES.get(name, name)


def column_title(column: GridColumn) -> str:
    """Give the heading of a suite's column: its label, or else its dataset's title."""
    return column.declared.label or dataset_title(column.source.name)


def row_titles(models_by_row: Mapping[str, str]) -> dict[str, str]:
    """Title each row of a table. A label that starts with its model's name gets the model's title.

    Args:
        models_by_row: The name of each row's model, by the row's label.
    """
    titles = {}
    for label, model in models_by_row.items():
        first_word, space, rest = label.partition(" ")
        titles[label] = model_title(model) + space + rest if first_word == model else label
    return _unless_ambiguous(titles)


def without_files(titles: Iterable[str]) -> dict[str, str]:
    """Map each row's title to what a paper prints, which is `Net` for `my_model.py:Net`."""
    return _unless_ambiguous({title: re.sub(r"^\S+\.py:(?=\w)", "", title) for title in titles})


def _unless_ambiguous(new_names: dict[str, str]) -> dict[str, str]:
    """Undo each renaming that would give two rows one name."""
    uses = Counter(new_names.values())
    return {old: new if uses[new] == 1 else old for old, new in new_names.items()}
