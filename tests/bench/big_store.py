"""Writes a repository whose store has as many timings as years of nightly runs leave, with steps planted in them."""

import math
import random
import sqlite3
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import harness

COMMITS = 1000
VARIANTS = [(cc, "-O2", target) for cc in ("gcc", "clang") for target in ("x86-64", "native")]
SIZES = [100, 1000, 10_000, 100_000, 1_000_000]
NOISE = 0.01
ROUNDS = 16


class Series(NamedTuple):
    kernel: str
    ns: float
    step_at: int | None  # the first commit that is `ratio` times as slow, from 1
    ratio: float


def plan(timings: int) -> list[Series]:
    """Each case has a series for each variant, and one case in ten a step."""
    dice, series = random.Random(1), []
    for case in range(math.ceil(timings / COMMITS / len(VARIANTS))):
        size = SIZES[case % len(SIZES)]
        step_at = dice.randrange(20, COMMITS - 20) if case % 10 == 0 else None
        ratio = dice.choice([0.7, 1.1, 1.5, 4])
        name = f"kernel{case // len(SIZES)}/n={size}"
        series += [Series(name, size * dice.uniform(1, 2), step_at, ratio) for _ in VARIANTS]
    return series


def insert(store: sqlite3.Connection, columns: str, rows: Sequence[Sequence[object]]) -> None:
    """Ids count up from 1."""
    store.executemany(f"INSERT INTO {columns} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def describe(store: sqlite3.Connection, ids: dict[int, str], series: list[Series]) -> None:
    width = len(VARIANTS)
    insert(store, "host (name, cpu)", [("runner", "Example CPU")])
    insert(store, "variant (cc, flags, target, cc_version, target_meaning, env)", [(*v, "1", "", "") for v in VARIANTS])
    insert(store, "kernel (name, suite)", [(one.kernel, "main") for one in series[::width]])
    pairs = [divmod(i, width) for i in range(len(series))]
    insert(store, "series (kernel, variant, host, metric)", [(k + 1, v + 1, 1, "time") for k, v in pairs])
    commits = [(ids[mark], f"Change {mark}", 1_400_000_000 + 3600 * mark) for mark in sorted(ids)]
    insert(store, "revision (commit_id, subject, committed_at)", commits)
    insert(store, "run (command, arguments, seed, started_at)", [("matrix", "matrix", 1, c[2]) for c in commits])


def measure(store: sqlite3.Connection, dice: random.Random, mark: int, series: list[Series]) -> None:
    """One night's run: a contest for each case, beside the anchor, on a machine of that night's speed."""
    speed = dice.uniform(1, 1.5)
    for first in range(0, len(series), len(VARIANTS)):
        contest = store.execute(
            "INSERT INTO contest (run, purpose, measured_at, anchor) SELECT id, 'matrix', started_at, 1 FROM run "
            "WHERE id = ?", (mark,)
        ).lastrowid
        rows = []
        for number, one in enumerate(series[first:first + len(VARIANTS)], first + 1):
            ratio = (one.ratio if one.step_at and mark >= one.step_at else 1) * dice.lognormvariate(0, NOISE)
            ns = one.ns * speed * ratio
            rows.append((contest, number, mark, f"{dice.getrandbits(256):064x}", ns, ns * 0.975, ns * 1.025, ratio))
        store.executemany(
            "INSERT INTO timing (contest, series, revision, branch, dirty, identity, status, median_ns, low_ns, "
            "high_ns, ratio_to_anchor) VALUES (?, ?, ?, 'main', 0, ?, 'ok', ?, ?, ?, ?)",
            rows,
        )


def make(folder: Path, timings: int) -> Path:
    """Returns the repository, whose store is in its usual place. Only the last commit's timings have samples."""
    records = (
        harness.commit_record(mark, f"Change {mark}", [mark - 1] if mark > 1 else [], {"version": str(mark)})
        for mark in range(1, COMMITS + 1)
    )
    repository = folder / "repository"
    ids, series, dice = harness.write_repository(repository, records, {}), plan(timings), random.Random(2)
    path = repository / ".git/perfhunt/timings.db"
    # Any command that measures makes the tables, and an empty kernel file is the quickest to give up on.
    (folder / "none.c").touch()
    command = [harness.perfhunt_path(), "matrix", "none.c", "--db", str(path)]
    subprocess.run(command, cwd=folder, env=harness.environment(folder), capture_output=True, check=False)
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("PRAGMA cache_size = -200000")
        store.execute("DELETE FROM run")
        describe(store, ids, series)
        for mark in sorted(ids):
            measure(store, dice, mark, series)
        last = store.execute("SELECT id, median_ns FROM timing WHERE revision = ?", (COMMITS,)).fetchall()
        samples = [(timing, i, i, 1, ns * dice.lognormvariate(0, 0.04)) for timing, ns in last for i in range(ROUNDS)]
        insert(store, "sample (timing, position, round, calls, ns)", samples)
    return repository
