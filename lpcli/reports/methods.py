"""A paragraph that says how a table's numbers were made, for a paper's methods section."""

from collections.abc import Iterable

from lpcli.reports import captions
from lpcli.reports.entries import Entry
from lpcli.reports.table import Table
from lpcli.reports.tuning import tuning_sentences
from lpcli.runs.records import Run
from lpcli.wording import plural

_LIBRARIES = ("python", "torch", "lightgbm", "numpy", "scipy", "numba")


def methods_paragraph(table: Table) -> str:
    """Splits, negatives, seeds, budgets, versions and hardware. Empty for a table without runs."""
    columns = {
        title: ran
        for title, entries in table.entries.items()
        if (ran := [e for e in entries if e.runs])
    }
    entries = [entry for each in columns.values() for entry in each]
    if not (runs := [run for entry in entries for run in entry.runs]):
        return ""
    sentences = [
        f"We evaluated {_listed(entry.row for entry in entries)} on {_listed(columns)} "
        f"with lpcli {_listed(_recorded(runs, 'lpcli'))}."
    ]
    protocols = ((title, own[0].benchmark.protocol.describe()) for title, own in columns.items())
    sentences += [
        f"On {sentence.replace(': ', ', the protocol was: ', 1)}"
        for sentence in captions.grouped_sentences(protocols)
    ]
    sentences += captions.grouped_sentences((title, _seeds(own)) for title, own in columns.items())
    sentences.append(
        "Models that ran on one split met the same held-out pairs, and the test was scored once, "
        "after all choices."
    )
    sentences += tuning_sentences(entries)
    if not any(entry.tuning for entry in entries):
        sentences.append(table.settings_note or "No search over settings was made for these runs.")
    if versions := [
        f"{name} {_listed(found)}" for name in _LIBRARIES if (found := _recorded(runs, name))
    ]:
        sentences.append(f"The software was {_listed(versions)}.")
    machines = (
        f"{p['processor']} ({p['device']}, {plural(int(p['threads']), 'thread')})"
        for run in runs
        if "processor" in (p := run.provenance)
    )
    if hardware := _listed(machines):
        sentences.append(f"The runs were made on {hardware}.")
    return " ".join(sentences)


def _seeds(entries: list[Entry]) -> str:
    specs = [run.spec for entry in entries for run in entry.runs]
    counts = sorted({len(entry.runs) for entry in entries})
    each = plural(counts[0], "run") if len(counts) == 1 else f"{counts[0]} to {counts[-1]} runs"
    splits = {spec.split_seed for spec in specs}
    seeds = _numbers("seed", {spec.seed for spec in specs})
    return f"{each} per model, with {seeds}, on {plural(len(splits), 'split')}"


def _numbers(noun: str, values: set[int]) -> str:
    if len(values) > 2 and len(values) == max(values) - min(values) + 1:
        return f"{noun}s {min(values)} to {max(values)}"
    return f"{noun}{'s' * (len(values) > 1)} {_listed(map(str, sorted(values)))}"


def _recorded(runs: list[Run], key: str) -> list[str]:
    return sorted({str(run.provenance[key]) for run in runs if key in run.provenance})


def _listed(names: Iterable[str]) -> str:
    *most, last = dict.fromkeys(names) or [""]
    return f"{', '.join(most)} and {last}" if most else last
