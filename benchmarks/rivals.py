"""Choose the one setting that each rival has in the leaderboard, on validation scores alone.

    python -m benchmarks.rivals [--runs DIR] [MODEL ...]

Every candidate setting is trained on seven of the graphs on which `stack` was designed, with
seed 100. The two best candidates of a model and its first then get seed 101 as well, and the best
mean validation AUC over both seeds wins. The leaderboard tests on the splits of seeds 0 to 9.
Finished runs are reused, so the script continues where it stopped.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lpcli.models.registry import find_model
from lpcli.runs.store import Store

GRAPHS = ["cora", "texas", "wisconsin", "usair", "celegans", "power", "router"]
FIRST_SEED = 100
SECOND_SEED = 101
FINALISTS = 2

SHORT_WALKS = {"walk_epochs": 2, "epochs": 200, "patience": 30}
ONE_WIDE_LAYER = {"layers": 1, "latent": 256, "negative_ratio": 4, "reconstruct_loops": False}
MASKED = {"masking": True, "target_share": 0.3}

# The first candidate of each model is its plainest. The others are changes from its defaults.
CANDIDATES = {
    "node2vec": [
        SHORT_WALKS,
        {**SHORT_WALKS, "hidden": 32},
        {**SHORT_WALKS, "window": 3},
        {**SHORT_WALKS, "lr": 0.003, "decoder_dropout": 0.3},
    ],
    "gae": [
        {**ONE_WIDE_LAYER, "lr": 0.001},
        {**ONE_WIDE_LAYER, "lr": 0.01},
        {**ONE_WIDE_LAYER, "lr": 0.003, **MASKED},
        {**ONE_WIDE_LAYER, "lr": 0.01, "feature_dropout": 0.5, **MASKED},
    ],
    "vgae": [
        {},
        {"hidden": 128, "latent": 64},
        {"hidden": 128, "latent": 64, **MASKED},
        {"hidden": 128, "latent": 64, "feature_dropout": 0.5, **MASKED},
    ],
    "sage": [
        {},
        {"dropout": 0.6},
        {"layers": 4},
        {"negative_ratio": 4},
        {"hidden": 128, "lr": 0.003, "dropout": 0.5},
    ],
    "graff-lp": [
        {},
        {"dropout": 0.6},
        {"layers": 5, "step_size": 0.25},
        {"negative_ratio": 4},
        {"decoder": "gradient"},
    ],
    "refined-gae": [
        {},
        {"dropout": 0.6},
        {"layers": 2, "dropout": 0.4, "negative_ratio": 3},
        {"hidden": 256, "lr": 0.005, "dropout": 0.6},
    ],
    "sieg": [
        {},
        {"batch_size": 32},
        {"lr": 0.003},
    ],
    "ncn": [
        {},
        {"feature_dropout": 0.7, "output_dropout": 0.3},
        {"layers": 3, "jumping_knowledge": True},
        {"target_share": 0.1, "negative_ratio": 3},
    ],
    "buddy": [
        {},
        {"dropout": 0.6, "hidden": 128},
        {"resource_allocation": True, "negative_ratio": 3},
        {"sign_steps": 2},
        {"embeddings": True},
    ],
    "mplp": [
        {},
        {"negative_ratio": 3},
        {"lr": 0.005, "hidden": 128},
        {"target_share": 0.1},
    ],
}


def validation_scores(model, candidates, seed, runs):
    """Train some settings of a model on every graph, and give each one's mean validation AUC."""
    rows = [
        {"model": model, "label": str(number), "presets": False, "settings": settings}
        for number, settings in enumerate(candidates)
    ]
    with TemporaryDirectory() as folder:
        suite = Path(folder, "candidates.yaml")
        suite.write_text(json.dumps({"columns": GRAPHS, "rows": rows}))
        options = ["--seed", str(seed), "--threads", "1", "--runs", runs]
        command = [sys.executable, "-m", "lpcli", "suite", "run", str(suite), *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)  # it prints test scores

    finished = [run for run in Store(Path(runs)).runs() if run.spec.seed == seed]
    scores = []
    for settings in candidates:
        in_full = find_model(model).resolve("", settings).model_dump()
        aucs = [
            run.result.valid["auc"]
            for run in finished
            if run.spec.setup.model == model and run.spec.setup.settings == in_full
        ]
        scores.append(100 * statistics.mean(aucs))
    return scores


def choose(model, runs):
    """Print the validation scores of a model's candidates, and the winner."""
    candidates = CANDIDATES[model]
    first = validation_scores(model, candidates, FIRST_SEED, runs)
    ranked = sorted(range(len(candidates)), key=lambda number: -first[number])
    finalists = sorted({0, *ranked[:FINALISTS]})
    finalist_settings = [candidates[number] for number in finalists]
    second = validation_scores(model, finalist_settings, SECOND_SEED, runs)
    both = {
        number: (first[number] + score) / 2 for number, score in zip(finalists, second, strict=True)
    }
    winner = max(both, key=both.get)
    for number, settings in enumerate(candidates):
        over_both = f"{both[number]:.2f}" if number in both else ""
        mark = "chosen" if number == winner else ""
        print(f"| {model} | {settings} | {first[number]:.2f} | {over_both} | {mark} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(CANDIDATES))
    parser.add_argument("--runs", default="runs")
    arguments = parser.parse_args()
    print("| Model | Settings | Seed 100 | Both seeds | |\n|---|---|--:|--:|---|")
    for model in arguments.models:
        choose(model, arguments.runs)


if __name__ == "__main__":
    main()
