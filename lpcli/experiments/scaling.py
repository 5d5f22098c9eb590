"""The scaling study of a timing suite: how a transformer's time grows with the subgraph."""

from lpcli.execution.hardware import Hardware
from lpcli.experiments.suites.suite import ScalingStudy, Transformer
from lpcli.models.registry import MODELS
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.runs.records import Scaling, digest
from lpcli.runs.store import Store


def scaling_key(study: ScalingStudy, transformer: Transformer) -> str:
    """Name one transformer's measurements by all that they depend on."""
    return digest([MODELS["sieg"].revision, _settings(transformer).model_dump(), study.sizes])


def measure_scaling(study: ScalingStudy, store: Store, hardware: Hardware, force: bool) -> None:
    """Time all the transformers, or none: their times are only comparable from one machine."""
    from lpcli.models.subgraph.stopwatch import time_stages

    done = {record.key for record in store.records(Scaling)}
    if not force and all(scaling_key(study, each) in done for each in study.transformers):
        return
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
    return SiegSettings.parse(transformer.settings, transformer.label)
