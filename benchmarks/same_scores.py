"""Check that a change leaves every model's scores as they were, bit for bit.

Run it before and after the change, with the same file. The first time it records the scores.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lpcli.models.registry import MODELS

BRIEF = {"epochs": 2, "walk_epochs": 1, "min_targets": 1, "selector_hidden": 16, "hops": 1}
COLUMNS = [
    {"dataset": "demo", "split": "30/10/60"},
    {"dataset": "lesmis", "negatives": "hard", "negative_ratio": 10},
    {"dataset": "shop.csv", "bipartite": True, "input_graph": "train+valid"},
]


def score_all(folder):
    """Return each run's scored test pairs, as the hexadecimal of their file, by the run's name."""
    rows = np.random.RandomState(0).randint([60, 40], size=(300, 2))
    (folder / "shop.csv").write_text("user,item\n" + "".join(f"u{a},i{b}\n" for a, b in rows))
    suite = {
        "seeds": 1,
        "settings": BRIEF,
        "columns": COLUMNS,
        "rows": [name for name, model in MODELS.items() if not model.needs],
    }
    (folder / "all.yaml").write_text(json.dumps(suite))
    command = ["suite", "run", "all.yaml", "--runs", "runs", "--threads", "1"]
    subprocess.run(
        [sys.executable, "-m", "lpcli", *command], cwd=folder, check=True, capture_output=True
    )
    files = folder.glob("runs/*/scores.safetensors")
    return {path.parent.name: path.read_bytes().hex() for path in files}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="a JSON file, which is written if it is missing")
    record = parser.parse_args().record
    with TemporaryDirectory() as folder:
        scores = score_all(Path(folder))
    if not record.exists():
        record.write_text(json.dumps(scores))
        print(f"Recorded {len(scores)} runs.")
        return
    earlier = json.loads(record.read_text())
    changed = [name for name in earlier if scores.get(name) != earlier[name]]
    print(
        f"{len(earlier) - len(changed)} of {len(earlier)} runs are unchanged.", *changed, sep="\n"
    )
    sys.exit(bool(changed))


if __name__ == "__main__":
    main()
