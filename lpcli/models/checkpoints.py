"""The state of a training between two epochs, in a file from which it can go on exactly."""

import json
import logging
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from lpcli.arrays import Array
from lpcli.files import whole_file
from lpcli.models.base import Epoch

log = logging.getLogger(__name__)


@dataclass
class TrainingState:
    network: nn.Module
    optimizers: list[torch.optim.Optimizer]
    random: np.random.RandomState
    device: torch.device
    counts: Counter[str]
    history: list[Epoch] = field(default_factory=list)
    best_weights: dict[str, Array] = field(default_factory=dict)
    seconds: float = 0.0  # of the epochs so far, with their validation

    def save(self, path: Path) -> None:
        groups = {
            "network": self.network.state_dict(),
            "best": {key: torch.as_tensor(array) for key, array in self.best_weights.items()},
            "random": {"cpu": torch.get_rng_state()},
        }
        if self.device.type == "cuda":
            groups["random"]["cuda"] = torch.cuda.get_rng_state(self.device)
        for number, optimizer in enumerate(self.optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer{number}/{parameter}"] = state
        tensors = {
            f"{group}/{key}": torch.as_tensor(value).contiguous()
            for group, members in groups.items()
            for key, value in members.items()
        }
        kind, words, *position = self.random.get_state()
        plain = {
            "history": [asdict(epoch) for epoch in self.history],
            "counts": self.counts,
            "seconds": self.seconds,
            "random": [kind, np.asarray(words).tolist(), *position],
        }
        with whole_file(path) as draft:
            draft.write_bytes(save(tensors, {"state": json.dumps(plain)}))

    def load(self, path: Path) -> None:
        """Take up the state in `path`, if there is a readable one."""
        try:
            with safe_open(path, "pt") as file:
                plain = json.loads(file.metadata()["state"])
            tensors = load_file(path)
        except FileNotFoundError:
            return
        except (SafetensorError, ValueError, TypeError, KeyError):
            log.warning("%s is damaged, so its epochs are repeated.", path)
            return
        groups: dict[str, dict[str, Tensor]] = {}
        for name, tensor in tensors.items():
            group, _, key = name.rpartition("/")
            groups.setdefault(group, {})[key] = tensor.clone()  # or it would keep the file mapped

        self.network.load_state_dict(groups["network"])
        self.best_weights = {key: tensor.numpy() for key, tensor in groups["best"].items()}
        for number, optimizer in enumerate(self.optimizers):
            prefix = f"optimizer{number}/"
            state: dict[int, Any] = {
                int(group.removeprefix(prefix)): members
                for group, members in groups.items()
                if group.startswith(prefix)
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        torch.set_rng_state(groups["random"]["cpu"])
        if self.device.type == "cuda" and "cuda" in groups["random"]:
            torch.cuda.set_rng_state(groups["random"]["cuda"], self.device)
        self.random.set_state(tuple(plain["random"]))
        self.history = [Epoch(**epoch) for epoch in plain["history"]]
        self.seconds = plain["seconds"]
        self.counts.clear()
        self.counts.update(plain["counts"])
        log.info("Continuing after epoch %d.", len(self.history))
