"""The devices and the threads that runs use, and a record of them."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

from lpcli.errors import InputError
from lpcli.version import __version__


@dataclass(frozen=True)
class Hardware:
    device: str
    threads: int

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")

    def claim(self) -> Self:
        """Bound this process's compute threads, and make torch repeat itself."""
        import torch
        from threadpoolctl import threadpool_limits

        set_environment()
        threadpool_limits(self.threads)
        torch.set_num_threads(self.threads)
        torch.use_deterministic_algorithms(True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        return self

    def provenance(self) -> dict[str, str | int]:
        import torch

        packages = ("torch", "numpy", "numba", "scipy", "lightgbm")
        processor = torch.cuda.get_device_name(self.device) if self.on_gpu else platform.machine()
        return {
            "device": self.device,
            "processor": processor,
            "threads": self.threads,
            "platform": platform.platform(),
            "python": platform.python_version(),
            "lpcli": __version__,
            **{package: version(package) for package in packages},
        }


def set_environment() -> None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats only with this
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors then take fewer page faults


def claim_hardware(device: str, threads: int | None) -> Hardware:
    """For work in this process."""
    return share_out(device, threads, jobs=1)[0].claim()


def share_out(devices: str, threads: int | None, jobs: int | None) -> list[Hardware]:
    """What each worker gets: the devices in turn, and an equal share of the cores."""
    names = [name.strip() for name in devices.split(",")]
    found = [device for name in names for device in _resolve(name)]
    jobs = jobs or len(names)
    each = threads or max(allotted_cores() // jobs, 1)
    return [Hardware(found[job % len(found)], each) for job in range(jobs)]


def allotted_cores() -> int:
    """The physical cores, within what the affinity, a container or a scheduler allows."""
    from joblib import cpu_count

    limits = [os.environ.get(name, "") for name in ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")]
    given = [int(limit) for limit in limits if limit.isdecimal() and int(limit)]
    return int(min([cpu_count(only_physical_cores=True), *given]))


def _resolve(device: str) -> list[str]:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d*))?", device):
        raise InputError(f"unknown device '{device}'; use auto, cpu, cuda or cuda:N.")
    if device == "cpu":
        return [device]
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if device == "auto":
        return gpus if gpus and torch.cuda.is_available() else ["cpu"]
    if not (chosen := [gpu for gpu in gpus if device in ("cuda", gpu)]):
        raise InputError(
            f"--device {device} is not available: torch {torch.__version__} sees {len(gpus)} CUDA "
            "GPUs. Use --device cpu."
        )
    return chosen
