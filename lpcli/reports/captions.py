"""The full account of a table of runs: its protocols, its tests, and whatever went wrong."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from lpcli.reports.entries import Benchmark, Entry, by_benchmark
from lpcli.reports.samples import describe_untested, sample_of
from lpcli.reports.significance import MIN_SEEDS, Judgement
from lpcli.wording import in_prose

_LONGEST_ASIDE = 240  # characters


def grouped_sentences(facts: Iterable[tuple[str, str]]) -> list[str]:
    """Merge (subject, statement) facts into one sentence "A, B: statement." per statement."""
    subjects: dict[str, dict[str, None]] = defaultdict(dict)
    for subject, statement in facts:
        subjects[statement][subject] = None
    return [f"{', '.join(names)}: {text.rstrip('.')}." for text, names in subjects.items()]


def brief_or_summary(sentences: list[str], summary: str) -> list[str]:
    """Keep some sentences for a table's notes if they are short, or else give their summary."""
    return sentences if _is_brief(sentences) else [summary]


def source_sentence(source: str) -> str:
    """Say where the published figures are from."""
    return f"Published: {source.rstrip('.')}."


def protocol_sentences(titles: dict[Benchmark, str]) -> list[str]:
    """Describe each benchmark's protocol under its title, and give the data's fingerprints."""
    sentences = grouped_sentences(
        (title, benchmark.protocol.describe()) for benchmark, title in titles.items()
    )
    versions = [
        f"{title} {benchmark.fingerprint[:8]}"
        for benchmark, title in titles.items()
        if benchmark.fingerprint
    ]
    if versions:
        sentences.append(f"Data fingerprints: {', '.join(versions)}.")
    return sentences


def hardware_sentence(provenances: Iterable[Mapping[str, str | int]]) -> list[str]:
    """Say on which hardware some times were measured, in one sentence or, without times, none."""
    machines = {
        f"{provenance['device']} ({provenance['processor']}), threads: {provenance['threads']}"
        for provenance in provenances
    }
    if not machines:
        return []
    warning = " Times from different hardware do not compare." if len(machines) > 1 else ""
    return [f"Measured on {'; '.join(sorted(machines))}.{warning}"]


def timed_provenances(entries: Iterable[Entry]) -> list[Mapping[str, str | int]]:
    """List where the entries' runs were made, but for those whose times are withheld."""
    return [run.provenance for entry in entries if not entry.times_withheld for run in entry.runs]


def warning_marks(entry: Entry) -> str:
    """Give an entry's footnote signs: † for nearly constant scores, and ‡ for a leak."""
    marks = "†" if entry.is_nearly_constant else ""
    if entry.leak:
        marks += "‡"
    return marks


def warning_sentences(
    entries: list[Entry], titles: dict[Benchmark, str], briefly: bool = False
) -> list[str]:
    """Warn of whatever weakens a comparison, such as failures, leaks and unequal splits.

    Args:
        briefly: Whether to leave out what the cells show, and to sum up long lists of reasons.
    """
    facts = []
    for benchmark, own_entries in by_benchmark(entries).items():
        finished = [entry for entry in own_entries if entry.runs]
        kinds_shown = len(set(map(sample_of, finished))) if briefly else 1
        statements = []
        if len({entry.split_seeds for entry in finished}) > kinds_shown:
            statements.append("the rows do not all rest on the same splits")
        statements += _what_is_ignored(own_entries)
        statements += _what_is_untested(own_entries)
        facts += [(titles[benchmark], statement) for statement in statements]
    for entry in entries:
        cell = f"{entry.title} on {titles[entry.benchmark]}"
        if entry.failures and entry.failures[-1].status != "no data":
            last = entry.failures[-1]
            count = f"{len(entry.failures)} of {len(entry.failures) + len(entry.runs)} runs"
            facts.append((cell, f"{last.status} in {count}: {last.reason}"))
        if entry.runs and entry.leak:
            facts.append((f"‡ {cell}", f"leaky, because {entry.leak}. Run it again"))

    sentences = grouped_sentences(facts)
    sentences += _omission_sentences(entries, titles)
    sentences += _incomparable_sentences(entries, titles, briefly)
    if any(entry.status == "no data" for entry in entries):
        sentences.append("No data: `lpcli prepare DATASET` says what is missing.")
    if any(entry.setup.is_external for entry in entries):
        sentences.append("External: another program's scores. What it saw cannot be checked.")
    if any(entry.is_nearly_constant for entry in entries):
        sentences.append("† The scores of a run were nearly constant, so its ranking means little.")
    return sentences


def significance_sentences(judgements: list[tuple[str, Judgement]], alpha: float) -> list[str]:
    """Say which test each column's star rests on, or why the column has no test.

    Args:
        judgements: Each column's header with its judgement.
    """
    star = f"* marks a best row that beats every other at p < {alpha:g}, Holm-corrected, in"
    statements = {
        "wilcoxon": f"{star} a Wilcoxon signed-rank test paired by split",
        "one split": f"{star} a t-test on the one split, over its test pairs and the seeds",
        "too few seeds": f"no test, because a stochastic model needs {MIN_SEEDS} seeds",
        "incomplete": "no test, because a row has no score",
        "leaky": "no test, because the best row is leaky",
        "too few splits": f"too few shared splits for a test at p < {alpha:g}, which needs {{}}",
        "damaged": "no test, because the scores of a run are damaged",
        "not kept": "no test, because reference results and archives keep what a test on one "
        "split needs only for a column's own metric, and for cells that have no other split",
    }
    return grouped_sentences(
        (column, statements[judgement.method].format(judgement.splits_needed))
        for column, judgement in judgements
    )


def _omission_sentences(entries: list[Entry], titles: dict[Benchmark, str]) -> list[str]:
    """Give the recorded reason for each cell that the reference results omit."""
    return grouped_sentences(
        (
            f"{entry.title} on {titles[entry.benchmark]}",
            f"omitted, because {entry.omission.rstrip('.')}",
        )
        for entry in entries
        if entry.omission
    )


def _incomparable_sentences(
    entries: list[Entry], titles: dict[Benchmark, str], briefly: bool
) -> list[str]:
    """Say why some published figures cannot be compared. Briefly, only of measured cells."""
    concerned = [entry for entry in entries if entry.not_comparable and (entry.runs or not briefly)]
    in_full = grouped_sentences(
        (
            f"{entry.title} on {titles[entry.benchmark]}",
            f"not comparable, because {entry.not_comparable}",
        )
        for entry in concerned
    )
    if not briefly or _is_brief(in_full):
        return in_full
    rows = in_prose(entry.title for entry in concerned)
    return [f"Figures of {rows} were published under another protocol."]


def _is_brief(sentences: list[str]) -> bool:
    """Say whether some sentences are short enough to be an aside in a table's notes."""
    return len(" ".join(sentences)) <= _LONGEST_ASIDE


def _what_is_ignored(entries: list[Entry]) -> list[str]:
    """Say which rows ran without a graph's direction, weights or types, as their runs record."""
    rows = defaultdict(list)
    for entry in entries:
        ignored = entry.runs[0].result.details.get("ignored") if entry.runs else None
        if ignored:
            rows[ignored].append(entry.title)
    return [
        f"{', '.join(names)} {'ignore' if len(names) > 1 else 'ignores'} {ignored}"
        + (" (the links of the target relations are merged)" if "relations" in str(ignored) else "")
        for ignored, names in rows.items()
    ]


def _what_is_untested(entries: list[Entry]) -> list[str]:
    """Say how many held-out links the runs on one benchmark did not test, over all their splits."""
    untested = describe_untested(entries, "test links")
    return [untested] if untested else []
