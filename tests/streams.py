"""Small timed edge lists, and brute-force answers about them."""

from pathlib import Path

import numpy as np


def message_rows(count=600, size=30, seed=0):
    """Rows of sender, receiver and time, with repeats, replies, ties and nodes that come late."""
    random, rows = np.random.RandomState(seed), []
    for number in range(count):
        present = size // 2 + number * size // (2 * count)
        ends = random.choice(present, 2, replace=False).tolist()
        if number > 10 and random.rand() < 0.6:
            earlier = rows[-random.randint(1, 10)]
            ends = earlier[:2] if random.rand() < 0.5 else earlier[1::-1]
        rows.append([*ends, 10 * (number // 2)])
    return rows


def write_rows(rows, header="source,target,time", name="events.csv"):
    lines = (",".join(map(str, [f"n{row[0]:02}", f"n{row[1]:02}", *row[2:]])) for row in rows)
    Path(name).write_text("\n".join([header, *lines]) + "\n")
    return name
