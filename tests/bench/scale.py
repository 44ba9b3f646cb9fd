#!/usr/bin/env python3
"""Measures perfhunt's own time and memory in a bisect of a long history over a large tree.

Every file is C and matches `sources`. One commit in a hundred touches the kernel's file, and one doubles its work.
Own time is the wall time less building and timing. Memory is perfhunt's peak resident size, without its children.
The caches and the store start empty. PERFHUNT names the program (build/perfhunt).
"""

import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import harness

FILES_PER_FOLDER = 100

CONFIG = """\
suites:
  scale:
    kernels: bench/kernels.c
    sources: [src/digest.c, src/part0/*.c]
matrix:
  cc: gcc
"""

KERNELS = """\
#include <perfhunt.h>
uint64_t digest(uint64_t state);
PH_KERNEL(digest) {
    PH_LOOP { PH_KEEP(digest(1)); }
}
"""


def hot_file(steps: int, salt: int) -> dict[str, str]:
    return {"src/digest.c": f"""\
#include <stdint.h>
uint64_t digest(uint64_t state) {{
    for (int i = 0; i < {steps}; i++) state = (state ^ i) * 1099511628211u;
    return state + {1000 + salt};
}}
"""}


def cold_file(number: int, version: int) -> dict[str, str]:
    path = f"src/part{number // FILES_PER_FOLDER}/file{number}.c"
    return {path: f"int function{number}(int x) {{ return x + {version}; }}\n"}


def records(commits: int, files: int, culprit: int, rng: random.Random) -> Iterator[str]:
    tree = hot_file(10000, 0)
    for number in range(files - 1):
        tree |= cold_file(number, 0)
    yield harness.commit_record(1, "Start the library", [], tree)
    for mark in range(2, commits + 1):
        if mark == culprit or rng.random() < 0.01:
            change = hot_file(10000 if mark < culprit else 20000, mark)
        else:
            change = cold_file(rng.randrange(files - 1), mark)
        yield harness.commit_record(mark, f"Update {next(iter(change))}", [], change)
    yield f"reset refs/tags/good\nfrom :1\n\nreset refs/tags/culprit\nfrom :{culprit}\n"


def plant(repo: Path, commits: int, files: int, seed: int) -> None:
    print(f"Writing {commits:,} commits over {files:,} files", file=sys.stderr)
    rng = random.Random(seed)
    stream = records(commits, files, rng.randint(max(2, commits // 10), commits), rng)
    harness.write_repository(repo, stream, {"perfhunt.yaml": CONFIG, "bench/kernels.c": KERNELS})


def watch(process: subprocess.Popen[str]) -> tuple[int, float]:
    """The peak memory in KiB and the CPU seconds of the process alone; wait4 would count its compilers in."""
    peak, ticks = 0, 0
    try:
        while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1])
            ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))
            time.sleep(0.01)
    except (FileNotFoundError, ProcessLookupError):
        pass
    return peak, ticks / os.sysconf("SC_CLK_TCK")


def git(repo: Path, *arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=repo, text=True).splitlines()


def measure(repo: Path, home: Path) -> bool:
    """Prints the figures, and returns whether the planted commit was named."""
    command = [harness.perfhunt_path(), "bisect", "good", "main", "--json"]
    started = time.monotonic()
    process = subprocess.Popen(
        command, cwd=repo, env=harness.environment(home), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    usage: list[tuple[int, float]] = []
    watcher = threading.Thread(target=lambda: usage.append(watch(process)))
    watcher.start()
    output, errors = process.communicate()
    wall_s = time.monotonic() - started
    watcher.join()

    answer = harness.read_answer(process.returncode, output, errors)
    is_right = [culprit.get("commit") for culprit in answer["culprits"]] == git(repo, "rev-parse", "culprit")
    figures = {
        "Commits": f"{len(git(repo, 'rev-list', 'main')):,}",
        "Files": f"{len(git(repo, 'ls-files')):,}",
        "Answer": "right" if is_right else "wrong" if answer["verdict"] in ("found", "none") else "unsure",
        "Builds": str(answer["builds"]),
        "Wall time": f"{wall_s:.2f} s",
        "Building": f"{answer['building_s']:.2f} s",
        "Timing": f"{answer['timing_s']:.2f} s",
        "Own time": f"{wall_s - answer['building_s'] - answer['timing_s']:.2f} s",
        "Own CPU": f"{usage[0][1]:.2f} s",
        "Peak memory": f"{usage[0][0] * 1024 / 1e6:.0f} MB",
    }
    print(f"| {' | '.join(figures)} |\n{'|---' * len(figures)}|\n| {' | '.join(figures.values())} |")
    return is_right


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--commits", type=int, default=100_000, help="(%(default)s)")
    parser.add_argument("--files", type=int, default=10_000, help="(%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(%(default)s)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the repository, tagged good and culprit")
    where.add_argument("--reuse", type=Path, metavar="FOLDER", help="measure a repository that --keep left")
    options = parser.parse_args()
    if min(options.commits, options.files) < 2:
        parser.error("--commits and --files must be at least 2")
    if options.reuse and not (options.reuse / "perfhunt.yaml").exists():
        parser.error(f"{options.reuse} holds no repository from --keep")

    with harness.workspace(options.keep) as new, harness.workspace() as home:
        if not options.reuse:
            plant(new, options.commits, options.files, options.seed)
        sys.exit(0 if measure(options.reuse or new, home) else 1)


if __name__ == "__main__":
    main()
