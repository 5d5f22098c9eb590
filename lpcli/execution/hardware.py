"""The devices and the threads that runs use, and a record of them."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

from lpcli.errors import InputError
from lpcli.models.declaration import Library
from lpcli.version import __version__


@dataclass(frozen=True)
class Hardware:
    device: str
    threads: int
    library: Library = "torch"  # that computes on it

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")

    def for_library(self, library: Library) -> "Hardware":
        """The part that a model of this library uses: only torch's get the GPU."""
        return Hardware(self.device if library == "torch" else "cpu", self.threads, library)

    def claim(self) -> Self:
        """Bound this process's compute threads, and make torch repeat itself if it is used."""
        from threadpoolctl import threadpool_limits

        set_environment()
        if self.library == "torch":
            self._claim_for_torch()
        threadpool_limits(self.threads)
        return self

    def _claim_for_torch(self) -> None:
        import torch

        torch.set_num_threads(self.threads)
        torch.use_deterministic_algorithms(True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        if self.on_gpu:  # or whatever names no device would open a context on the first GPU too
            torch.cuda.set_device(self.device)

    def provenance(self) -> dict[str, str | int]:
        """Describe the device, the platform and the versions, for a run to record."""
        packages = filter(None, (self.library, "numpy", "numba", "scipy"))
        return {
            "device": self.device,
            "processor": self._processor(),
            "threads": self.threads,
            "platform": platform.platform(),
            "python": platform.python_version(),
            "lpcli": __version__,
            **{package: version(package) for package in packages},
        }

    def _processor(self) -> str:
        if not self.on_gpu:
            return _cpu_name()
        import torch

        return torch.cuda.get_device_name(self.device)


def _cpu_name() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8")):
            return named[1]
    return platform.processor() or platform.machine()


def set_environment() -> None:
    """Set the variables that torch reads when it is first used."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats only with this
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors then take fewer page faults


def claim_hardware(device: str, threads: int | None, library: Library = "torch") -> Hardware:
    """Set this process up to compute with `library`."""
    [hardware] = share_out(device, threads, jobs=1, use_gpus=library == "torch")
    return hardware.for_library(library).claim()


def share_out(
    devices: str, threads: int | None, jobs: int | None, use_gpus: bool = True
) -> list[Hardware]:
    """What each worker gets: the devices in turn, and an equal share of the cores.

    Looking for GPUs imports torch, so it is left out where no model could use one.
    """
    names = [name.strip() for name in devices.split(",")]
    for name in names:
        if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d*))?", name):
            raise InputError(f"unknown device '{name}'; use auto, cpu, cuda or cuda:N.")
    found = [device for name in names for device in _resolve(name)] if use_gpus else ["cpu"]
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
    if device == "cpu":
        return [device]
    import torch

    # `device_count` alone also counts GPUs whose driver cannot run this build.
    if not torch.cuda.is_available():
        if device == "auto":
            return ["cpu"]
        raise InputError(
            f"--device {device} is not available: {_why_no_gpu()} Or use --device cpu."
        )
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if not (chosen := [gpu for gpu in gpus if device in ("auto", "cuda", gpu)]):
        raise InputError(f"--device {device} is not available; there is {', '.join(gpus)}.")
    return chosen


def _why_no_gpu() -> str:
    import torch

    if not torch.backends.cuda.is_built():
        return (
            f"torch {torch.__version__} is a CPU build, which sees no CUDA GPUs. Install another."
        )
    cause = "no device is visible"
    try:
        torch.cuda.init()
    except RuntimeError as error:  # which tells a missing driver from an old one
        cause = str(error).partition(". ")[0].rstrip(".")
    return (
        f"torch {torch.__version__} is built for CUDA {torch.version.cuda}, but cannot use any "
        f"CUDA GPUs ({cause}). Check the NVIDIA driver with `nvidia-smi`."
    )
