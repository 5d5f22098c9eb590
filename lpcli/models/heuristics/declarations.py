from pydantic import Field

from lpcli.models.declaration import DIRECTION, SLOW_SEARCH_PAIRS, WEIGHTS, Declaration
from lpcli.models.settings import Settings
from lpcli.models.space import Range

_LIBEN_NOWELL = "Liben-Nowell and Kleinberg 2007"


class KatzSettings(Settings):
    beta: float = Field(0.005, gt=0, description="weight of a step; lowered if the sum diverges")
    tolerance: float = Field(1e-16, gt=0, lt=1, description="relative size of the last term")


class PageRankSettings(Settings):
    teleport: float = Field(0.15, ge=0.001, lt=1, description="chance of returning to the start")
    tolerance: float = Field(1e-7, gt=0, lt=1, description="relative size of the last term")


def _heuristic(name: str, summary: str, citation: str, implementation: str) -> Declaration:
    location = f"lpcli.models.heuristics.neighbourhood:{implementation}"
    return Declaration(
        name,
        "heuristic",
        summary,
        citation,
        location,
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    )


HEURISTICS = [
    _heuristic("cn", "common neighbours", _LIBEN_NOWELL, "CommonNeighbours"),
    _heuristic("aa", "Adamic-Adar index", "Adamic and Adar 2003", "AdamicAdar"),
    _heuristic("ra", "resource allocation index", "Zhou, Lü and Zhang 2009", "ResourceAllocation"),
    _heuristic("jaccard", "overlap of the two neighbourhoods", _LIBEN_NOWELL, "Jaccard"),
    _heuristic("pa", "product of the two degrees", _LIBEN_NOWELL, "PreferentialAttachment"),
    Declaration(
        "katz",
        "heuristic",
        "walks of every length, the longer ones damped",
        "Katz 1953",
        "lpcli.models.heuristics.diffusion:Katz",
        KatzSettings,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"beta": Range(1e-4, 0.2, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
    Declaration(
        "ppr",
        "heuristic",
        "personalised PageRank, from both ends",
        "Page, Brin, Motwani and Winograd 1999",
        "lpcli.models.heuristics.diffusion:PageRank",
        PageRankSettings,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"teleport": Range(0.02, 0.8, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
]
