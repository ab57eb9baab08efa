"""A user-written LMC through the C API beside handwritten.c, and its gradient, pushes and edits beside its smoothing."""

from measure import handwritten, report, row_seconds, scaled

ROUNDS, REPEATS = 2, 3
# Latents, outputs, the share of missing cells, rows, and the targets for the evidence and for smoothing.
SIZES = [
    (1, 1, 0, 200_000, 0.4, 0.5),
    (2, 2, 0.3, 100_000, None, None),
    (3, 4, 0.3, 50_000, 1, 1),
    (4, 8, 0.3, 20_000, 1, 1),
    (6, 12, 0.5, 20_000, 1, 1),
    (10, 20, 0.3, 5000, 1, 1),
    (20, 50, 0.3, 1000, 1, 1),
]


def take_turns(latents: int, outputs: int, rows: int, missing: float) -> list[dict[str, float]]:
    """Our best seconds for each job, and the yardstick's. Turns spread the machine's drift over both."""
    rounds = [
        (
            row_seconds("sweep", latents, outputs, rows, missing, REPEATS),
            handwritten(latents, outputs, rows, missing, REPEATS),
        )
        for _ in range(ROUNDS)
    ]
    return [{job: min(run[job] for run in side) for job in side[0]} for side in zip(*rounds, strict=True)]


def main() -> None:
    for latents, outputs, missing, rows, evidence_target, smoothing_target in SIZES:
        ours, theirs = take_turns(latents, outputs, scaled(rows), missing)
        title = f"LMC ({latents}, {outputs}), a row"
        report(f"{title}: evidence", ours["evidence"], "handwritten.c", theirs["evidence"], evidence_target)
        report(f"{title}: smoothing", ours["smooth"], "handwritten.c", theirs["smooth"], smoothing_target)
        report(f"{title}: gradient", ours["gradient"], "our smoothing", ours["smooth"], 1 / 3)
        if (latents, outputs) == (3, 4):
            report(f"{title}: pushed, with its marginal", ours["push"], "our smoothing", ours["smooth"], 0.5)
    rows = scaled(1_000_000)
    ours = row_seconds("sweep", 3, 4, rows, 0.3, 2)
    report(f"LMC (3, 4), {rows:,} rows: one edit", ours["edit"], "our full pass", ours["smooth"] * rows, 1000)


if __name__ == "__main__":
    main()
