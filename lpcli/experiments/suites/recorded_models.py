"""Models from outside as their stored runs describe them, so that a report runs no user's code."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from lpcli.errors import InputError
from lpcli.models.declaration import Declaration, Overrides
from lpcli.models.outside import FAMILY
from lpcli.models.outside_code import OutsideCode
from lpcli.models.registry import MODELS, find_code
from lpcli.models.settings import Settings
from lpcli.runs.records import Failure, OutsideModel, Run

log = logging.getLogger(__name__)


class _UncheckedSettings(Settings):
    model_config = ConfigDict(extra="allow")


class _Spelt(str):
    """A range of a search space, known only by its `repr`, from which a search is named."""

    __repr__ = str.__str__


@dataclass(frozen=True, kw_only=True)
class _RecordedModel(Declaration):
    defaults: Overrides | None  # None if no run has recorded them
    stored: Sequence[Overrides]  # the settings that its runs had

    def has_setting(self, key: str) -> bool:
        return not self.stored or key in self.stored[0]

    def resolve(self, dataset: str, overrides: Overrides, where: str | None = None) -> Settings:
        """Take the stored settings that agree, since only the model could spell them as they do."""
        given = {**(self.defaults or {}), **self.presets.get(dataset, {}), **overrides}
        agreeing = [each for each in self.stored if {**each, **given} == each]
        return _UncheckedSettings.model_construct(**agreeing[0] if len(agreeing) == 1 else given)


@dataclass(frozen=True)
class RecordedModels:
    runs: Sequence[Run]  # oldest first
    failures: Sequence[Failure]

    def find(self, name: str, base: Path = Path()) -> Declaration:
        """Find a model as `find_model` does. Its file is read if it is there, and never run."""
        if model := MODELS.get(name.lower()):
            return model
        code = self._code(name, base)
        label = code.name if code else Path(name).name
        run = next((run for run in self.runs[::-1] if _is_current(run, label, code)), None)
        # Without a run, this is the revision unless the model imports from other folders.
        revision = run.spec.setup.revision if run else code.digest if code else ""
        outcomes: list[Run | Failure] = [*self.runs, *self.failures]
        setups = {each.spec.untuned.key: each.spec.untuned for each in outcomes}.values()
        stored = [s.settings for s in setups if (s.model, s.revision) == (label, revision)]
        described = run.outside_model if run else None
        if run and not described and run.spec.setup.settings:
            log.warning(
                "The runs of %s have not recorded its defaults, so a row shows them only if they "
                "alone fit its settings. `lpcli suite run` asks the model itself.",
                label,
            )
        return _RecordedModel(
            label,
            FAMILY,
            summary="",
            citation="",
            implementation="",
            presets=described.presets if described else {},
            space=_space(described),
            revision=revision,
            code=code,
            defaults=described.defaults if described else None,
            stored=[each for number, each in enumerate(stored) if each not in stored[:number]],
        )

    def _code(self, name: str, base: Path) -> OutsideCode | None:
        """None where the runs have come without their model."""
        try:
            return find_code(name, base)
        except InputError:
            if any(run.spec.setup.model == Path(name).name for run in self.runs):
                return None
            raise


def _is_current(run: Run, model: str, code: OutsideCode | None) -> bool:
    """Whether the run is of this model, as far as the files at hand can show."""
    if run.spec.setup.model != model or run.trained_as:
        return False
    if code and code.digest != (run.model_entry or run.spec.setup.revision):
        return False
    imports = run.outside_model.imports if run.outside_model and code else {}
    return all(
        not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() == digest
        for path, digest in imports.items()
    )


def _space(described: OutsideModel | None) -> dict[str, Any]:
    return {key: _Spelt(text) for key, text in described.space.items()} if described else {}
