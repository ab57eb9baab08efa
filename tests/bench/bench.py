"""Runs the benchmarks, and prints their table as Markdown. `make bench` calls this.

A part is a script beside this one, or a driver in C. It runs in an empty folder of its own, prints one JSON line for
each row (see measure.report), and fails if the answers that it compares do not agree.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import execute

HERE = Path(__file__).resolve().parent
REQUIREMENTS = HERE / "requirements.txt"
OWN_PARTS = ["yardstick", "fit", "memory", "startup", "stream", "chain", "search", "experiment"]
PEER_PARTS = ["lmc", "seasons", "grid", "hidden_markov", "command", "pipe", "incremental", "dense"]
PEERS = [
    "statsmodels",
    "dynamax",
    "jax",
    "celerite2",
    "gtsam",
    "hmmlearn",
    "scikit-learn",
    "genoxide",
    "scipy",
    "pandas",
]
PEER_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "JAX_ENABLE_X64": "1",
    # The second flag has XLA compile a whole scan as one kernel where it can.
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"
    " --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1048576",
}
Row = dict[str, Any]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("parts", nargs="*", help=f"some of: {' '.join(OWN_PARTS + PEER_PARTS)}")
    parser.add_argument("--peers", action="store_true", help="by default, also run the parts that need peers")
    parser.add_argument("--python", help="a Python that has the peers (default: install them in the build folder)")
    parser.add_argument("--data", type=Path, help="a folder that holds weather.csv")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the long inputs, for a trial run")
    parser.add_argument("--compiler", default="cc", help="the compiler and flags of the build, for the heading")
    options = parser.parse_intermixed_args()
    for part in set(options.parts) - {*OWN_PARTS, *PEER_PARTS}:
        parser.error(f"there is no part '{part}'; there are: {' '.join(OWN_PARTS + PEER_PARTS)}")
    options.parts = options.parts or OWN_PARTS + PEER_PARTS * options.peers
    return options


def install_peers(folder: Path) -> str:
    python, installed = folder / "bin/python", folder / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        print(f"Installing the peers in {folder}", file=sys.stderr)
        execute(sys.executable, "-m", "venv", folder, stdout=sys.stderr)
        execute(python, "-m", "pip", "install", "--quiet", "--requirement", REQUIREMENTS, stdout=sys.stderr)
        installed.write_text(REQUIREMENTS.read_text())
    return str(python)


def prepend(variable: str, *folders: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))


def run_part(part: str, python: str) -> tuple[list[Row], bool]:
    """The rows that the part printed, and whether it succeeded."""
    script = HERE / f"{part}.py"
    command = [python if part in PEER_PARTS else sys.executable, "-B", str(script)] if script.exists() else [part]
    environment = {**os.environ, **(PEER_SETTINGS if part in PEER_PARTS else {})}
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=False)
    outcome = f", FAILED with status {done.returncode}" if done.returncode else ""
    print(f"{part}: {time.perf_counter() - start:.0f} s{outcome}", file=sys.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()], done.returncode == 0


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def quantity(value: float, unit: str) -> str:
    prefixes = [("", 1), ("m", 1e-3), ("µ", 1e-6), ("n", 1e-9)] if unit == "s" else [("", 1)]
    prefix, size = next((step for step in prefixes if value >= step[1]), prefixes[-1])
    return f"{three_digits(value / size)} {prefix}{unit}"


def is_met(row: Row) -> bool:
    return bool(row["theirs"] >= row["target"] * row["ours"])


def format_row(row: Row) -> str:
    ours, theirs = (quantity(row[side], row["unit"]) for side in ("ours", "theirs"))
    verdict = [three_digits(row["target"]), "yes" if is_met(row) else "**no**"] if row["target"] else ["", ""]
    cells = [row["work"], ours, row["peer"], theirs, three_digits(row["theirs"] / row["ours"]), *verdict]
    return f"| {' | '.join(cells)} |"


def describe_machine(compiler: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    vectors = next((f" with {name}" for name in ("avx512f", "avx2") if name in fields.get("flags", "").split()), "")
    program, *flags = compiler.split(" -")
    version = execute(*program.split(), "--version").stdout.decode().splitlines()[0]
    return (
        f"{fields.get('model name', platform.machine())}{vectors}, {len(os.sched_getaffinity(0))} cores, "
        f"{platform.system()} {platform.release().split('-')[0]}; {' -'.join([version, *flags])}."
    )


def describe_peers(python: str) -> str:
    script = f"from importlib.metadata import version; print(*(f'{{n}} {{version(n)}}' for n in {PEERS}), sep=', ')"
    return f"Peers: {execute(python, '-c', script).stdout.decode().strip()}."


def print_table(rows: list[Row]) -> None:
    print("| Work | Tidings | Beside | Theirs | Ratio | Target | Met |\n|---|--:|---|--:|--:|--:|---|")
    for row in rows:
        print(format_row(row))
    verdicts = [is_met(row) for row in rows if row["target"]]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets are met.")


def main() -> None:
    options = parse_options()
    build = options.build.resolve()
    heading = [describe_machine(options.compiler)]
    python = sys.executable
    if set(options.parts) & set(PEER_PARTS):
        python = options.python or install_peers(build / "peers")
        heading.append(describe_peers(python))
    if options.scale != 1:
        heading.append(f"A trial run, with long inputs at {options.scale:g} of their size.")
    # The program itself: libtool's wrapper is a shell script, which takes longer to start.
    prepend("PATH", build / ".libs", build / "tests/bench")
    prepend("LD_LIBRARY_PATH", build / "engine/.libs")
    os.environ.update(BENCH_SCALE=str(options.scale), BENCH_DATA=str(options.data.resolve()) if options.data else "")
    results = {part: run_part(part, python) for part in options.parts}
    print("", *heading, "", sep="\n")
    print_table([row for rows, _ in results.values() for row in rows])
    if failed := [part for part, (_, succeeded) in results.items() if not succeeded]:
        sys.exit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
