"""Who was tuned, how much, and with what outcome."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import yaml

from lpcli.experiments.results.records import Tuning
from lpcli.models.registry import MODELS
from lpcli.reports.entries import Entry
from lpcli.wording import plural


def tuning_sentences(entries: Sequence[Entry]) -> list[str]:
    """Nothing if no row was tuned, and else something about each."""
    searches: dict[str, list[tuple[str, Tuning]]] = defaultdict(list)
    for entry in entries:
        if entry.tuning:
            searches[entry.row].append((entry.arena.title, entry.tuning))
    sentences = []
    for row, found in searches.items():
        datasets, tunings = zip(*found, strict=True)
        budgets = ", or ".join(dict.fromkeys(str(tuning.budget) for tuning in tunings))
        trials, pruned, failed, seconds = (
            sum(getattr(tuning, key) for tuning in tunings)
            for key in ("trials", "pruned", "failed", "seconds")
        )
        spent = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.1f} min"
        sentences.append(
            f"{row}: tuned on validation for {', '.join(datasets)}, with a budget of {budgets}"
            f"{' each' * (len(found) > 1)}. That made {plural(trials, 'trial')} ({pruned} pruned, "
            f"{failed} failed) in {spent}."
        )
    presets = [(entry, trials) for entry in entries if (trials := _preset_trials(entry))]
    for row, trials in dict.fromkeys((entry.row, trials) for entry, trials in presets):
        titles = [e.arena.title for e, count in presets if (e.row, count) == (row, trials)]
        sentences.append(f"{row} on {', '.join(titles)}: a preset tuned with {trials} trials.")
    tuned = {*searches, *(entry.row for entry, _ in presets)}
    untuned = dict.fromkeys(entry.row for entry in entries if entry.row not in tuned)
    return sentences + [f"Not tuned here: {', '.join(untuned)}."] * bool(sentences and untuned)


def _preset_trials(entry: Entry) -> int:
    """Of the search behind the preset that the entry ran with, if there was one."""
    model, dataset = MODELS.get(entry.setup.model), entry.setup.dataset
    if not (model and entry.runs and dataset in model.tuned) or entry.tuning:
        return 0
    return model.tuned[dataset] * (model.presets[dataset].items() <= entry.setup.settings.items())


def gain_sentence(tuning: Tuning | None) -> list[str]:
    if not (tuning and tuning.winner and tuning.untuned.scores):
        return []
    return [
        f"Trial {tuning.winner.number + 1} won with {100 * tuning.winner.mean:.2f} on the search's "
        f"validation sets, where the untuned settings had {100 * tuning.untuned.mean:.2f}."
    ]


def tuning_document(tuning: Tuning | None) -> dict[str, Any] | None:
    kept = {"budget", "trials", "pruned", "failed", "seconds", "winner", "untuned"}
    plain = {key: {"format", "written"} for key in ("winner", "untuned")}
    return tuning.model_dump(include=kept, exclude=plain) if tuning else None


def suite_row(model: str, dataset: str, settings: dict[str, Any]) -> str:
    row = {"model": model, "label": f"{model} (tuned)", "per_dataset": {dataset: settings}}
    return yaml.safe_dump([row], sort_keys=False, default_flow_style=None, allow_unicode=True)
