"""The compact text in which reference results and archives keep records: a JSON value to a line.

A run is a list of values. What many runs share stands above them in lines of `data`, `model`,
`machine` and `columns`, each of which holds until the next line of its kind. Any other record is
an object whose one key names its kind. The order of the lines depends on the records alone, so a
new run adds a line and moves none.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from lpcli.errors import InputError
from lpcli.runs.record_set import RecordSet
from lpcli.runs.records import (
    CompactRun,
    DatasetRecord,
    Failure,
    Omission,
    Record,
    Run,
    RunSpec,
    Scaling,
    Setup,
    Tuning,
    digest,
)

COMPACT_FORMAT = 1

_KINDS: dict[str, type[Record]] = {  # by their field of `RecordSet`
    "datasets": DatasetRecord,
    "omissions": Omission,
    "failures": Failure,
    "tunings": Tuning,
    "scalings": Scaling,
}
_SHARED = ("data", "model", "machine", "columns")
_OF_MODEL = ("format", "model_reference", "model_entry", "outside_model")
_SEEDS = "{seeds}"  # stands for a run's own seeds in the command that its cell's runs share


def to_text(records: RecordSet, edit: Callable[[Any], Any]) -> str:
    """Write records, whose runs must be compact ones, as lines of JSON.

    Args:
        edit: Changes each line's value before it is written, as to hide the paths in it.
    """
    lines = [_dump({"compact_format": COMPACT_FORMAT})]
    for kind in _KINDS:
        documents = [record.model_dump(mode="json") for record in getattr(records, kind)]
        lines += sorted({_dump({kind: edit(document)}) for document in documents})
    lines += [_dump(edit(value)) for value in _run_lines(records)]
    return "".join(f"{line}\n" for line in lines)


def from_text(text: bytes, where: str, is_reference: bool) -> RecordSet:
    """Read the records of a compact text, oldest first.

    Args:
        where: What an error message calls the text.
        is_reference: Whether the records are reference results.

    Raises:
        InputError: If a line is damaged, or the text is from a newer lpcli.
    """
    reader = _Reader(is_reference)
    first, *lines = text.splitlines() or [b""]
    number = 1
    try:
        version = json.loads(first)["compact_format"]
        if version <= COMPACT_FORMAT:
            for line in lines:
                number += 1
                reader.read(json.loads(line))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{where} is damaged in line {number}.") from error
    if version > COMPACT_FORMAT:
        raise InputError(f"{where} has format {version}, from a newer lpcli. Upgrade lpcli.")
    return reader.records()


def _dump(value: object) -> str:
    """Write a JSON value on one line, without spaces."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _run_lines(records: RecordSet) -> Iterator[object]:
    """Yield the line of each run, after a line for each shared part that has changed."""
    current: dict[str, object] = {}
    for run in sorted(records.runs, key=_line_order):
        shared, values = _take_apart(run)
        for kind in _SHARED:
            if current.get(kind) != shared[kind]:
                yield {kind: shared[kind]}
        current = shared
        yield values


def _line_order(run: Run) -> tuple[str | int, ...]:
    """Order runs by their data, then by their cell, and then by their seeds."""
    spec = run.spec
    protocol = digest(spec.setup.protocol.model_dump(exclude_defaults=True))
    data = (spec.setup.dataset, protocol, spec.fingerprint or "")
    return *data, spec.setup.model, spec.cell, spec.split_seed, spec.seed


def _take_apart(run: Run) -> tuple[dict[str, Any], list[Any]]:
    """Divide a run into the parts that it may share with others, and its own values."""
    document = run.model_dump(mode="json")
    spec = document["spec"]
    setup = spec["setup"]
    result = document["result"]
    test = result.pop("test")
    valid = result.pop("valid")
    by_relation = _in_one_metric(result.pop("by_relation"), run.spec.setup.protocol.metric)
    if by_relation:
        result["by_relation"] = by_relation
    values = {
        "split_seed": spec["split_seed"],
        "seed": spec["seed"],
        # Test metrics stay exact, because a paired test must see which of them tie.
        **{f"test.{name}": value for name, value in test.items()},
        **{f"valid.{name}": _rounded(value) for name, value in valid.items()},
        **{f"result.{name}": _rounded(value) for name, value in result.items()},
        "written": document["written"],
        "trained_as": document["trained_as"],
        **{f"scores.{name}": value for name, value in document["scores"].items()},
    }
    command = run.command and run.command.replace(_seed_options(run.spec), _SEEDS, 1)
    shared = {
        "data": {
            "dataset": setup.pop("dataset"),
            "fingerprint": spec["fingerprint"],
            "protocol": setup.pop("protocol"),
        },
        "model": {
            **setup,
            "search": spec["search"],
            "command": command,
            **{key: document[key] for key in _OF_MODEL},
        },
        "machine": document["provenance"],
        "columns": list(values),
    }
    return shared, list(values.values())


def _in_one_metric(by_relation: dict[str, Any], metric: str) -> dict[str, Any]:
    """Keep only one metric of each relation, since a graph can have hundreds of relations."""
    return {
        relation: scores | {"metrics": {metric: scores["metrics"][metric]}}
        for relation, scores in by_relation.items()
    }


def _rounded(value: object) -> object:
    """Round a float to six significant digits, and leave any other value as it is."""
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _seed_options(spec: RunSpec) -> str:
    """Write the options that give a run's seeds, as its command has them."""
    return f"--seed {spec.seed} --split-seed {spec.split_seed}"


class _Reader:
    """Collects the records of a compact text, and remembers the shared lines that are in force."""

    def __init__(self, is_reference: bool) -> None:
        """Start without records. `is_reference` is the origin of those to come."""
        self._is_reference = is_reference
        self._shared: dict[str, Any] = {}
        self._spec: RunSpec | None = None  # of the lines in force, with any seeds
        self._records: dict[str, list[Any]] = {kind: [] for kind in ("runs", *_KINDS)}

    def read(self, line: Any) -> None:
        """Take in the value of the next line."""
        if isinstance(line, list):
            self._records["runs"].append(self._run(line))
            return
        [(kind, content)] = line.items()
        if kind in _SHARED:
            self._shared[kind] = content
            self._spec = None
        else:
            document = _dump({**content, "is_reference": self._is_reference})
            self._records[kind].append(_KINDS[kind].model_validate_json(document))

    def records(self) -> RecordSet:
        """Return the records that have been read, oldest first."""
        by_kind = {
            kind: sorted(records, key=lambda record: record.written)
            for kind, records in self._records.items()
        }
        return RecordSet(**by_kind)

    def _run(self, values: list[Any]) -> CompactRun:
        """Put a run together from its own values and the shared lines."""
        parts: dict[str, dict[str, Any]] = {"": {}, "test": {}, "valid": {}, "result": {}}
        for column, value in zip(self._shared["columns"], values, strict=True):
            part, _, name = column.rpartition(".")
            parts.setdefault(part, {})[name] = value
        own = parts[""]
        model = self._shared["model"]
        seeds = {"split_seed": int(own.pop("split_seed")), "seed": int(own.pop("seed"))}
        spec = self._shared_spec().model_copy(update=seeds)
        command = model["command"] and model["command"].replace(_SEEDS, _seed_options(spec), 1)
        document = {
            **own,
            **{key: model[key] for key in _OF_MODEL},
            "spec": spec,
            "result": {**parts["result"], "test": parts["test"], "valid": parts["valid"]},
            "scores": parts["scores"],
            "provenance": self._shared["machine"],
            "command": command,
            "is_reference": self._is_reference,
        }
        return CompactRun.model_validate(document)

    def _shared_spec(self) -> RunSpec:
        """Make the specification of the lines in force, only once for all the runs below them."""
        if self._spec is None:
            shared = self._shared["data"] | self._shared["model"]
            document = {
                "setup": {key: shared[key] for key in Setup.model_fields},
                "fingerprint": shared["fingerprint"],
                "search": shared["search"],
                "split_seed": 0,
                "seed": 0,
            }
            self._spec = RunSpec.model_validate_json(_dump(document))
        return self._spec
