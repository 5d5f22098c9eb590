"""The settings and the declarations of the heuristics, which need no numba to be listed."""

from pydantic import Field

from lpcli.models.declaration import DIRECTION, SLOW_SEARCH_PAIRS, WEIGHTS, Declaration
from lpcli.models.settings import Settings
from lpcli.models.space import Range

_LIBEN_NOWELL = "Liben-Nowell and Kleinberg 2007"


class KatzSettings(Settings):
    """The settings of the Katz index: how walks are damped, and where their sum is cut off."""

    beta: float = Field(
        0.005,
        gt=0,
        description="the damping factor β per step of a walk; it is lowered if the series would "
        "diverge",
    )
    tolerance: float = Field(
        1e-16,
        gt=0,
        lt=1,
        description="the series is cut off once its terms have shrunk by this factor",
    )


class PageRankSettings(Settings):
    """The settings of personalised PageRank: its restarts, and where its sum is cut off."""

    teleport: float = Field(
        0.15, ge=0.001, lt=1, description="probability that the walk restarts at each step"
    )
    tolerance: float = Field(
        1e-7,
        gt=0,
        lt=1,
        description="the series is cut off once its terms have shrunk by this factor",
    )


def _declare_local(name: str, summary: str, citation: str, class_name: str) -> Declaration:
    """Declare a heuristic that has no settings, given its class in the module `neighbourhood`."""
    return Declaration(
        name=name,
        family="heuristic",
        summary=summary,
        citation=citation,
        implementation=f"lpcli.models.heuristics.neighbourhood:{class_name}",
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    )


HEURISTICS = [
    _declare_local("cn", "common neighbours", _LIBEN_NOWELL, "CommonNeighbours"),
    _declare_local("aa", "Adamic-Adar index", "Adamic and Adar 2003", "AdamicAdar"),
    _declare_local(
        "ra", "resource allocation index", "Zhou, Lü and Zhang 2009", "ResourceAllocation"
    ),
    _declare_local("jaccard", "Jaccard index of the two neighbourhoods", _LIBEN_NOWELL, "Jaccard"),
    _declare_local(
        "pa",
        "preferential attachment: the product of the degrees",
        _LIBEN_NOWELL,
        "PreferentialAttachment",
    ),
    Declaration(
        name="katz",
        family="heuristic",
        summary="Katz index: a damped count of walks of every length",
        citation="Katz 1953",
        implementation="lpcli.models.heuristics.diffusion:Katz",
        settings=KatzSettings,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"beta": Range(1e-4, 0.2, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
    Declaration(
        name="ppr",
        family="heuristic",
        summary="personalised PageRank, from both ends",
        citation="Page, Brin, Motwani and Winograd 1999",
        implementation="lpcli.models.heuristics.diffusion:PageRank",
        settings=PageRankSettings,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"teleport": Range(0.02, 0.8, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
]
