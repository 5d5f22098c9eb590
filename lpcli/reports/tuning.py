"""Who was tuned, how much, and with what outcome."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import yaml

from lpcli.experiments.suites.suite import spell_value
from lpcli.models.registry import MODELS
from lpcli.reports.captions import grouped_sentences
from lpcli.reports.entries import Entry
from lpcli.reports.table import Cell, Line, Table
from lpcli.runs.records import Setup
from lpcli.runs.tunings import TuningSummary
from lpcli.wording import plural


def tuning_sentences(entries: Sequence[Entry]) -> list[str]:
    """Say which rows had a search or a preset and, if any had a search, which had none."""
    tunings_by_row: dict[str, list[tuple[str, TuningSummary]]] = defaultdict(list)
    for entry in entries:
        if entry.tuning and not entry.tuning.overrides:
            tunings_by_row[entry.title].append((entry.benchmark.title, entry.tuning))
    # Rows that had the same budget and as many trials on the same benchmarks share a sentence.
    rows_by_effort: dict[object, list[str]] = defaultdict(list)
    for row, tunings in tunings_by_row.items():
        effort = tuple((title, str(tuning.budget), tuning.trials) for title, tuning in tunings)
        rows_by_effort[effort].append(row)

    sentences = []
    for rows in rows_by_effort.values():
        tunings = [titled_tuning for row in rows for titled_tuning in tunings_by_row[row]]
        sentences.append(_search_sentence(rows, tunings))
    sentences += _variant_sentences(entries)
    searched_rows = {entry.title for entry in entries if entry.tuning}
    all_rows = dict.fromkeys(entry.title for entry in entries)
    untuned_rows = [row for row in all_rows if row not in searched_rows]
    if searched_rows and untuned_rows:
        sentences.append(f"Not tuned here: {', '.join(untuned_rows)}.")
    return sentences + _preset_sentences(entries)


def _search_sentence(rows: list[str], titled_tunings: list[tuple[str, TuningSummary]]) -> str:
    """Say on which benchmarks some rows were tuned, with what budget, and what that cost in all.

    Args:
        titled_tunings: The tuning of each of the rows' cells, after its benchmark's title.
    """
    titles, tunings = zip(*titled_tunings, strict=True)
    searches = [search for tuning in tunings for search in tuning.searches]
    total = TuningSummary(tunings[0].budget, searches)
    budgets = ", or ".join(dict.fromkeys(str(tuning.budget) for tuning in tunings))
    if all(search.split_seed is not None for search in searches):
        budgets += " for each split"
    spent = f"{total.seconds:.0f} s" if total.seconds < 100 else f"{total.seconds / 60:.1f} min"
    return (
        f"{', '.join(rows)}: tuned on validation for {', '.join(dict.fromkeys(titles))}, with a "
        f"budget of {budgets}. That made {plural(total.trials, 'trial')} "
        f"({total.pruned} pruned, {total.failed} failed) in {spent}."
    )


def _variant_sentences(entries: Sequence[Entry]) -> list[str]:
    """Say which rows are variants that took over the winners of their model's searches."""
    statement = (
        "not tuned anew; on each split, the other settings are those that the model's search chose "
        "on validation, with a budget of {}"
    )
    return grouped_sentences(
        (entry.title, statement.format(entry.tuning.budget))
        for entry in entries
        if entry.tuning and entry.tuning.overrides
    )


def _preset_sentences(entries: Sequence[Entry]) -> list[str]:
    """Say which cells ran with a preset for their dataset, and whose preset it is."""
    titles_by_owner: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.runs and uses_preset(entry.setup):
            model = MODELS[entry.setup.model]
            preset = model.preset_name(entry.setup.dataset, entry.setup.protocol.validates_on_hard)
            owner = model.preset_owner(preset)
            titles_by_owner[owner][entry.title].append(entry.benchmark.title)
    sentences = []
    for owner, titles_by_row in titles_by_owner.items():
        cells = [f"{row} on {', '.join(titles)}" for row, titles in titles_by_row.items()]
        sentences.append(f"With {owner} presets: {'; '.join(cells)}.")
    return sentences


def uses_preset(setup: Setup) -> bool:
    """Say whether a setup has most of the non-default values of its dataset's preset."""
    model = MODELS.get(setup.model)
    if model is None:
        return False
    name = model.preset_name(setup.dataset, setup.protocol.validates_on_hard)
    if name not in model.presets:
        return False
    defaults = model.resolve("", {}).model_dump()
    preset = model.resolve(name, {}).model_dump()
    changes = {key: value for key, value in preset.items() if value != defaults[key]}
    kept = [key for key, value in changes.items() if setup.settings.get(key) == value]
    return 2 * len(kept) > len(changes)


def gain_sentence(tuning: TuningSummary | None) -> list[str]:
    """Compare the tuned and the untuned validation scores, if the searches have both."""
    searches = tuning.searches if tuning else []
    winner_scores = []
    untuned_scores = []
    for search in searches:
        if search.winner and search.untuned.scores:
            winner_scores.append(search.winner.mean)
            untuned_scores.append(search.untuned.mean)
    if not winner_scores:
        return []
    tuned = 100 * statistics.fmean(winner_scores)
    untuned = 100 * statistics.fmean(untuned_scores)
    return [
        f"During tuning, the validation score was {tuned:.2f} with the chosen settings and "
        f"{untuned:.2f} with the untuned settings. The score of the chosen settings is "
        "optimistic, because they were chosen for having the highest score."
    ]


def tuning_document(tuning: TuningSummary | None) -> dict[str, Any] | None:
    """Describe a cell's hyperparameter searches for JSON: budget, totals, and each search.

    `winner` and `untuned` are also at the top level, but None unless there is one search.
    """
    if tuning is None:
        return None
    totals = ("trials", "pruned", "failed", "seconds")
    trials = ("winner", "untuned")
    included = {"split_seed", *totals, *trials}
    excluded = {key: {"format", "written"} for key in trials}
    searches = [search.model_dump(include=included, exclude=excluded) for search in tuning.searches]
    return {
        "budget": tuning.budget.model_dump(),
        **{key: getattr(tuning, key) for key in totals},
        **{key: searches[0][key] if len(searches) == 1 else None for key in trials},
        "searches": searches,
        "overrides": tuning.overrides,
    }


def winners_table(tuning: TuningSummary) -> Table:
    """Tabulate the settings that each split's hyperparameter search chose."""
    searches = [search for search in tuning.searches if search.winner]
    winners = [search.winner for search in searches if search.winner]
    lines = [Line(["trial"], [Cell(str(winner.number + 1)) for winner in winners])]
    for key in dict.fromkeys(key for winner in winners for key in winner.proposal):
        cells = [Cell(spell_value(search.setup.settings[key])) for search in searches]
        lines.append(Line([key], cells))
    headers = [f"split {search.split_seed}" for search in searches]
    caption = [
        "Use each column's settings only on its own split. The search that chose them saw links "
        "that are test links in the other splits."
    ]
    return Table("winners", "Chosen settings", [""], headers, lines, caption)


def suite_row(model: str, dataset: str, settings: dict[str, Any]) -> str:
    """Write tuned settings as the YAML of a row, which the user can paste into a suite."""
    row = {"model": model, "label": f"{model} (tuned)", "per_dataset": {dataset: settings}}
    return yaml.safe_dump([row], sort_keys=False, default_flow_style=None, allow_unicode=True)
