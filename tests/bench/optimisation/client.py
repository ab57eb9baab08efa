"""A client of `tidings serve`, which it finds on the PATH."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Request = Callable[..., dict[str, Any]]


@contextmanager
def serve(study: str, pool: str = "") -> Iterator[Request]:
    """Serves a study from memory, on one thread. `pool` is the text of pool.csv."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.study").write_text(study)
        Path(folder, "pool.csv").write_text(pool)
        command = [
            "tidings",
            "serve",
            f"{folder}/case.study",
            "--db",
            ":memory:",
            "--threads",
            "1",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

            def request(op: str, **fields: object) -> dict[str, Any]:
                assert server.stdout
                print(json.dumps({"op": op, **fields}), file=server.stdin, flush=True)
                answer: dict[str, Any] = json.loads(server.stdout.readline())
                if "error" in answer:
                    raise RuntimeError(answer["error"])
                return answer

            yield request
