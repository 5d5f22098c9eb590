"""The files of the reference results that come with lpcli.

There is a compact text for each dataset, and one for the scaling studies, which use no dataset.
"""

from collections.abc import Collection
from pathlib import Path

from lpcli.files import write_output
from lpcli.runs.compact import from_text, to_text
from lpcli.runs.hidden_paths import PathHider
from lpcli.runs.record_set import RecordSet
from lpcli.runs.records import slug

FOLDER = Path(__file__).with_name("reference_results")
_SCALING_STEM = "scaling-studies"


def read_reference(datasets: Collection[str] | None = None) -> RecordSet:
    """Read the reference results of these datasets, or else of all, and the scaling studies."""
    stems = None if datasets is None else {_SCALING_STEM, *map(slug, datasets)}
    parts = [
        from_text(path.read_bytes(), str(path), is_reference=True)
        for path in sorted(FOLDER.glob("*.jsonl"))
        if stems is None or path.stem in stems
    ]
    return RecordSet(
        runs=[run for part in parts for run in part.runs],
        tunings=[tuning for part in parts for tuning in part.tunings],
        datasets=[record for part in parts for record in part.datasets],
        scalings=[record for part in parts for record in part.scalings],
        omissions=[omission for part in parts for omission in part.omissions],
    )


def write_reference(records: RecordSet) -> None:
    """Replace all the reference results with these records."""
    names = {run.spec.setup.dataset for run in records.runs}
    names.update(record.dataset for record in records.datasets)
    names.update(omission.setup.dataset for omission in records.omissions)
    parts = {slug(name): _of_dataset(records, name) for name in names}
    if records.scalings:
        parts[_SCALING_STEM] = RecordSet(scalings=records.scalings)
    for stem, part in parts.items():
        write_output(FOLDER / f"{stem}.jsonl", [to_text(part, PathHider({}).hide)])
    for path in list(FOLDER.glob("*.jsonl")):
        if path.stem not in parts:
            path.unlink()


def _of_dataset(records: RecordSet, name: str) -> RecordSet:
    """Keep the records of one dataset, of the kinds that reference results have."""
    return RecordSet(
        runs=[run for run in records.runs if run.spec.setup.dataset == name],
        tunings=[tuning for tuning in records.tunings if tuning.setup.dataset == name],
        datasets=[record for record in records.datasets if record.dataset == name],
        omissions=[omission for omission in records.omissions if omission.setup.dataset == name],
    )
