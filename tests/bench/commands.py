#!/usr/bin/env python3
"""Times every command on a small project and on one of ten times the usual size.

The usual project has 20 kernels, 100 sources among 2,000 files, and 1,000 commits, of which the last tenth is filled
in; the small one is a tenth of that. One commit in that tenth doubles the work of one kernel. The commands run in the
order of the table, on caches and a store that start empty. Own CPU and memory are perfhunt's, without its children.
A command that takes under 0.1 s is run 20 times more, for a median. PERFHUNT names the program (build/perfhunt).
"""

import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gate
import harness
import scale

COMMANDS = {
    "--help": "--help",
    "matrix --dry-run": "matrix --dry-run",
    "matrix, cold": "matrix --target=",
    "matrix, warm, one kernel": "matrix --target= -k ^k0$",
    "compare, cold": "compare recent...main",
    "compare, warm": "compare recent...main",
    "compare, nothing changed": "compare HEAD",
    "bisect": "bisect first main",
    "explain": "explain culprit^ culprit -k ^k0$",
    "matrix --rev": "matrix --rev recent..main --target=",
    "matrix --rev, all stored": "matrix --rev recent..main --target=",
    "history": "history",
    "history, one kernel": "history -k ^k0$",
    "report": "report -o ../report.html",
    "sql, start": "sql 'SELECT 1'",
    "sql, every timing": "sql 'SELECT kernel, median(median_ns) FROM timings GROUP BY kernel'",
    "merge": "merge --db ../merged.db .git/perfhunt/timings.db",
    "cache": "cache",
    "doctor": "doctor --cc gcc",
    "init": "init",
}


def other_file(number: int, sources: int, version: int) -> dict[str, str]:
    if number < sources:
        return {f"src/cold{number}.c": f"int cold{number}(int x) {{ return x + {version}; }}\n"}
    return {f"docs/part{number // 100}/page{number}.md": f"Revision {version}\n"}


def records(tenths: int) -> Iterator[str]:
    rng, kernels, sources, files, commits = random.Random(1), 2 * tenths, 10 * tenths, 200 * tenths, 100 * tenths
    recent, culprit = commits - commits // 10, commits - commits // 20
    tree = gate.sources(kernels, {}) | {"bench/kernels.c": gate.kernels(kernels)}
    for number in range(files):
        tree |= other_file(number, sources, 0)
    yield harness.commit_record(1, "Start the library", [], tree)
    for mark in range(2, commits + 1):
        number = rng.randrange(sources if rng.random() < 0.5 else files)
        change = gate.sources(kernels, {0: (1000, 8000)}) if mark == culprit else other_file(number, sources, mark)
        yield harness.commit_record(mark, f"Update {next(iter(change))}", [], change)
    for name, mark in {"first": 1, "recent": recent, "culprit": culprit}.items():
        yield f"reset refs/tags/{name}\nfrom :{mark}\n\n"


def run_once(command: str, home: Path, is_watched: bool) -> tuple[float, tuple[int, float]]:
    """The wall time, and what scale.watch() gives."""
    if command == "init":
        (home / "repo/perfhunt.yaml").unlink(missing_ok=True)
    words, env = [harness.perfhunt_path(), *shlex.split(command)], harness.environment(home)
    del env["PERFHUNT_DB"]  # Finding the store is part of a command's start.
    with tempfile.TemporaryFile("w+") as output:
        started = time.monotonic()
        process = subprocess.Popen(words, cwd=home / "repo", env=env, stdout=output, stderr=output, text=True)
        usage = scale.watch(process) if is_watched else (0, 0)
        if process.wait() not in (0, 1, 3):
            output.seek(0)
            sys.exit(f"perfhunt {command} failed:\n{output.read()[-2000:]}")
        return time.monotonic() - started, usage


def measure(command: str, home: Path, size: str) -> dict[str, str]:
    wall_s, (peak_kib, cpu_s) = run_once(command, home, True)
    if wall_s < 0.1:
        wall_s = statistics.median(run_once(command, home, False)[0] for _ in range(20))
    print(f"{size}: {command}: {wall_s:.3f} s, {cpu_s:.2f} s of its own", file=sys.stderr)
    if wall_s < 0.1:
        return {size: f"{wall_s * 1000:.1f} ms", f"{size}, own CPU": "", f"{size}, memory": ""}
    return {size: f"{wall_s:.2f} s", f"{size}, own CPU": f"{cpu_s:.2f} s",
            f"{size}, memory": f"{peak_kib * 1024 / 1e6:.0f} MB"}


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--times", type=harness.positive, default=10, help="the usual size (%(default)s)")
    parser.add_argument("--skip", action="append", default=[], metavar="COMMAND", help="leave a command out")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the repositories, the caches and the stores")
    options = parser.parse_args()

    rows = {name: {"Command": name} for name in COMMANDS if not {name, name.split()[0].strip(",")} & set(options.skip)}
    with harness.workspace(options.keep) as top:
        for size, tenths in {"Small": 1, "Large": 10 * options.times}.items():
            home = top / size.lower()
            harness.write_repository(home / "repo", records(tenths), {"perfhunt.yaml": gate.CONFIG})
            for name, row in rows.items():
                row |= measure(COMMANDS[name], home, size)
    harness.print_table(list(rows.values()))


if __name__ == "__main__":
    main()
