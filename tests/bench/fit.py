"""The shipped LMC, fitted to 15 days of four weather stations, beside as many rows of handwritten.c."""

import math
import os
import random
import sys
from pathlib import Path

from measure import handwritten, infer, report, scaled

STATIONS, ROWS_A_DAY, PASSES = 4, 288, 800


def write_temperatures(path: Path, rows: int) -> None:
    """Stations share a daily cycle and twice-filtered noise at four time scales, and are read to a tenth of a degree."""
    draw = random.Random(1)
    lengths = [300, 60, 15, 5]
    mixing = [[draw.gauss(1, 0.5) * length**0.5 / 12 for length in lengths] for _ in range(STATIONS)]
    rough, smooth = [0.0] * len(lengths), [0.0] * len(lengths)
    lines = ["day,a,b,c,d"]
    for row in range(rows):
        for index, length in enumerate(lengths):
            rough[index] += -rough[index] / length + 2 * draw.gauss(0, 1) / length**0.5
            smooth[index] += (rough[index] - smooth[index]) / length
        cycle = 17 + 2 * math.sin(2 * math.pi * row / ROWS_A_DAY)
        values = [cycle + sum(w * x for w, x in zip(weights, smooth, strict=True)) for weights in mixing]
        cells = [f"{draw.gauss(value, 0.1):.1f}" if draw.random() > 0.08 else "" for value in values]
        lines.append(",".join([f"{row / ROWS_A_DAY:.7f}", *cells]))
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    folder = os.environ.get("BENCH_DATA")
    path = Path(folder, "weather.csv") if folder else Path("synthetic.csv")
    if not folder:
        write_temperatures(path, scaled(15 * ROWS_A_DAY))
    (time, *stations), *rows = (line.split(",") for line in path.read_text().splitlines())
    missing = sum(row.count("") for row in rows) / (len(rows) * STATIONS)
    seconds, answer = infer("lmc", path, f"--bind=t={time}", f"--bind=y={','.join(stations)}", "--fit", "--show=y")
    if not answer["converged"]:
        sys.exit("the fit did not converge")
    passes = PASSES * len(rows) * handwritten(STATIONS, STATIONS, len(rows), missing, 50)["smooth"]
    work = f"LMC (4, 4), {len(rows):,} rows of {'real' if folder else 'synthetic'} weather: fit"
    report(work, seconds, f"{PASSES} passes of handwritten.c", passes, 1)


if __name__ == "__main__":
    main()
