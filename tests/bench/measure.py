"""What the parts of the benchmark share. bench.py starts each with `tidings` and the drivers on its PATH."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

Result = TypeVar("Result")


def scaled(rows: int) -> int:
    """A trial run shrinks the long inputs."""
    return max(round(rows * float(os.environ.get("BENCH_SCALE", "1"))), min(rows, 200))


def report(work: str, ours: float, peer: str, theirs: float, target: float | None, unit: str = "s") -> None:
    """Prints a row of the table. `target` is the least that theirs / ours should be."""
    row = {"work": work, "ours": ours, "peer": peer, "theirs": theirs, "target": target, "unit": unit}
    print(json.dumps(row), flush=True)


def execute(
    *command: object, stdout: IO[str] | int = subprocess.PIPE, stdin: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Ends the part, with the command's own message, if the command fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, check=False, input=stdin, stdout=stdout, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{shlex.join(words)[:300]} ended with status {done.returncode}\n{done.stderr.decode()}")
    return done


def read_json(*command: object) -> dict[str, Any]:
    return dict(json.loads(execute(*command).stdout))


def best_of(run: Callable[[], tuple[float, Result]]) -> tuple[float, Result]:
    """The least seconds that `run` returns, and its last result.

    A first run warms up. At least three follow, or those that start within a second.
    """
    best, result = run()
    runs, start = 0, time.perf_counter()
    while time.perf_counter() - start < (0.3 if runs >= 3 else 1):
        seconds, result = run()
        best, runs = min(best, seconds), runs + 1
    return best, result


def timed(run: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def best_time(run: Callable[[], Result]) -> tuple[float, Result]:
    return best_of(lambda: timed(run))


def stage_seconds(done: subprocess.CompletedProcess[bytes]) -> float:
    """What --timings counts, without reading and writing files."""
    stages = json.loads(done.stderr.splitlines()[-1])
    return float(stages["compile"] + stages["fit"] + stages["infer"])


def settings(**values: object) -> list[str]:
    return [f"--set={name}={value}" for name, value in values.items()]


def infer(*arguments: object) -> tuple[float, dict[str, Any]]:
    """The best stage_seconds of `tidings infer` on one thread, and its answer."""

    def run() -> tuple[float, bytes]:
        done = execute("tidings", "infer", *arguments, "--format=json", "--threads=1", "--timings")
        return stage_seconds(done), done.stdout

    seconds, output = best_of(run)
    return seconds, json.loads(output)


@cache
def build_handwritten(latents: int, outputs: int) -> Path:
    program = Path(f"handwritten-{latents}-{outputs}").resolve()
    source = Path(__file__).with_name("handwritten.c")
    execute("cc", "-O3", "-march=native", f"-DQ={latents}", f"-DD={outputs}", source, "-lm", "-o", program)
    return program


def row_seconds(*command: object) -> dict[str, float]:
    """The seconds for each job, from a driver that prints JOB_ns."""
    return {name.removesuffix("_ns"): value / 1e9 for name, value in read_json(*command).items() if "_ns" in name}


def handwritten(latents: int, outputs: int, rows: int, missing: float, repeats: int) -> dict[str, float]:
    return row_seconds(build_handwritten(latents, outputs), rows, missing, repeats)
