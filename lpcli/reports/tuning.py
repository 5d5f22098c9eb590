"""Who was tuned, how much, and with what outcome."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import yaml

from lpcli.experiments.suites.suite import spell_value
from lpcli.models.registry import MODELS
from lpcli.reports.entries import Entry
from lpcli.reports.table import Cell, Line, Table
from lpcli.runs.records import Setup
from lpcli.runs.tunings import TuningSummary
from lpcli.wording import plural


def tuning_sentences(entries: Sequence[Entry]) -> list[str]:
    """Say which rows had a search or a preset and, if any had a search, which had none."""
    searched: dict[str, list[tuple[str, TuningSummary]]] = defaultdict(list)
    for entry in entries:
        if entry.tuning:
            searched[entry.row].append((entry.benchmark.title, entry.tuning))
    alike: dict[object, list[str]] = defaultdict(list)
    for row, found in searched.items():
        alike[tuple((title, str(each.budget), each.trials) for title, each in found)].append(row)
    sentences = [
        _search_sentence(rows, [each for row in rows for each in searched[row]])
        for rows in alike.values()
    ]
    untuned = dict.fromkeys(entry.row for entry in entries if entry.row not in searched)
    if searched and untuned:
        sentences.append(f"Not tuned here: {', '.join(untuned)}.")
    return sentences + _preset_sentences(entries)


def _search_sentence(rows: list[str], found: list[tuple[str, TuningSummary]]) -> str:
    datasets, tunings = zip(*found, strict=True)
    budgets = ", or ".join(dict.fromkeys(str(tuning.budget) for tuning in tunings))
    total = TuningSummary(tunings[0].budget, [s for tuning in tunings for s in tuning.searches])
    per_split = all(search.split_seed is not None for search in total.searches)
    spent = f"{total.seconds:.0f} s" if total.seconds < 100 else f"{total.seconds / 60:.1f} min"
    return (
        f"{', '.join(rows)}: tuned on validation for {', '.join(dict.fromkeys(datasets))}, with a "
        f"budget of {budgets}{' for each split' * per_split}. "
        f"That made {plural(total.trials, 'trial')} "
        f"({total.pruned} pruned, {total.failed} failed) in {spent}."
    )


def _preset_sentences(entries: Sequence[Entry]) -> list[str]:
    carried: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.runs and _carries_preset(entry.setup):
            by_authors = entry.setup.dataset in MODELS[entry.setup.model].authors_presets
            owner = "their authors'" if by_authors else "lpcli's"
            carried[owner][entry.row].append(entry.benchmark.title)
    return [
        f"With {owner} presets: "
        + "; ".join(f"{row} on {', '.join(titles)}" for row, titles in rows.items())
        + "."
        for owner, rows in carried.items()
    ]


def _carries_preset(setup: Setup) -> bool:
    """Whether it has most of the values by which its dataset's preset departs from the defaults."""
    if not (model := MODELS.get(setup.model)) or setup.dataset not in model.presets:
        return False
    defaults, preset = (model.resolve(name, {}).model_dump() for name in ("", setup.dataset))
    kept = [
        setup.settings.get(key) == value for key, value in preset.items() if value != defaults[key]
    ]
    return 2 * sum(kept) > len(kept)


def gain_sentence(tuning: TuningSummary | None) -> list[str]:
    searches = tuning.searches if tuning else []
    scores = [(s.winner.mean, s.untuned.mean) for s in searches if s.winner and s.untuned.scores]
    if not scores:
        return []
    won, untuned = (100 * statistics.fmean(each) for each in zip(*scores, strict=True))
    return [
        f"In the search the chosen settings validated at {won:.2f}, and the untuned at "
        f"{untuned:.2f}. The first is the best of many, and so too high."
    ]


def tuning_document(tuning: TuningSummary | None) -> dict[str, Any] | None:
    if tuning is None:
        return None
    totals = ("trials", "pruned", "failed", "seconds")
    kept = {"split_seed", *totals, "winner", "untuned"}
    plain = {key: {"format", "written"} for key in ("winner", "untuned")}
    searches = [search.model_dump(include=kept, exclude=plain) for search in tuning.searches]
    return {
        "budget": tuning.budget.model_dump(),
        **{key: getattr(tuning, key) for key in totals},
        **{key: searches[0][key] if len(searches) == 1 else None for key in plain},
        "searches": searches,
    }


def winners_table(tuning: TuningSummary) -> Table:
    """The settings that each split's search chose."""
    searches = [search for search in tuning.searches if search.winner]
    keys = dict.fromkeys(key for s in searches if s.winner for key in s.winner.proposal)
    lines = [
        Line(["trial"], [Cell(str(s.winner.number + 1)) for s in searches if s.winner]),
        *(
            Line([key], [Cell(spell_value(s.setup.settings[key])) for s in searches])
            for key in keys
        ),
    ]
    headers = [f"split {search.split_seed}" for search in searches]
    caption = ["Each holds for its own split only: it has seen the test links of the others."]
    return Table("winners", "Chosen settings", [""], headers, lines, caption)


def suite_row(model: str, dataset: str, settings: dict[str, Any]) -> str:
    row = {"model": model, "label": f"{model} (tuned)", "per_dataset": {dataset: settings}}
    return yaml.safe_dump([row], sort_keys=False, default_flow_style=None, allow_unicode=True)
