"""The scaling study of a timing suite: how a transformer's time grows with the subgraph."""

from collections.abc import Iterable

from lpcli.execution.hardware import Hardware
from lpcli.experiments.suites.suite import ScalingStudy, Transformer
from lpcli.models.registry import MODELS
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.runs.records import Scaling, digest
from lpcli.runs.store import Store


def scaling_key(study: ScalingStudy, transformer: Transformer) -> str:
    """Hash all that one transformer's timings depend on, as the key of their record."""
    return digest([MODELS["sieg"].revision, _settings(transformer).model_dump(), study.sizes])


def is_measured(study: ScalingStudy, records: Iterable[Scaling]) -> bool:
    """Say whether these records have the timings of every transformer of a study."""
    keys = {record.key for record in records}
    return all(scaling_key(study, transformer) in keys for transformer in study.transformers)


def measure_scaling(study: ScalingStudy, store: Store, hardware: Hardware) -> None:
    """Time each transformer's stages at each subgraph size, and store the timings.

    The transformers are always timed together, since times are only comparable from one machine.
    """
    from lpcli.models.subgraph.stopwatch import time_stages

    for transformer in study.transformers:
        times = [time_stages(_settings(transformer), size, hardware.device) for size in study.sizes]
        store.save_scaling(
            Scaling(
                key=scaling_key(study, transformer),
                sizes=study.sizes,
                seconds={stage: [each[stage] for each in times] for stage in times[0]},
                provenance=hardware.provenance(),
            )
        )


def _settings(transformer: Transformer) -> SiegSettings:
    """Parse the settings of SIEG that a suite gives for one transformer."""
    return SiegSettings.parse(transformer.settings, transformer.label)
