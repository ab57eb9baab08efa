"""What the parts with peers share: our input files, and the comparison of the peers' answers with ours."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from measure import best_time, report
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Peers = dict[str, list[Callable[[], ArrayLike]]]


def write_csv(path: str, values: Array, times: Array | None = None) -> None:
    """Columns y, or y1, y2 and so on, after t. Every number reads back exactly."""
    names = ["y"] if values.ndim == 1 else [f"y{column + 1}" for column in range(values.shape[1])]
    table = np.column_stack([values] if times is None else [times, values])
    lines = [names if times is None else ["t", *names], *table.tolist()]
    Path(path).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def compare(work: str, seconds: float, answer: ArrayLike, peers: Peers, tolerance: float, target: float = 2) -> None:
    """Reports each peer at the fastest of its settings. Every setting must give our answer."""
    for peer, settings in peers.items():
        runs = [best_time(setting) for setting in settings]
        for _, theirs in runs:
            message = f"{work}: {peer} disagrees"
            np.testing.assert_allclose(np.asarray(answer), np.asarray(theirs), rtol=0, atol=tolerance, err_msg=message)
        report(work, seconds, peer, min(run[0] for run in runs), target)
