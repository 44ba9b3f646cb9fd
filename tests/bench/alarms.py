#!/usr/bin/env python3
"""Measures how often `perfhunt compare` calls two distinct binaries different although they do the same work.

The comparisons are shared evenly among the kernels of same_work.c (steady, branchy and memory-bound), and half of them
run beside a noisy neighbour. Each builds two new binaries, and its time includes that.
PERFHUNT names the program (build/perfhunt).
"""

import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import harness

SOURCE = Path(__file__).resolve().with_name("same_work.c")
KERNELS = ("steady", "branchy", "memory")
GROUPS = [(kernel, is_noisy) for kernel in KERNELS for is_noisy in (False, True)]
COLUMNS = {"Different": ("slower", "faster"), "Same": ("same",), "Inconclusive": ("inconclusive",)}


class Result(NamedTuple):
    verdict: str
    elapsed_s: float


def compare(home: Path, kernel: str, cc: str, rng: random.Random) -> Result:
    # Every salt takes an immediate of the same width, so both sides run the same instructions.
    salts, sizes = rng.sample(range(1000, 10**9), 2), rng.sample(range(1, 256), 2)
    points = [f"flags=-O2 -DSALT={salt} -DSETUP_NOPS={size}" for salt, size in zip(salts, sizes)]
    command = [harness.perfhunt_path(), "compare", *points, SOURCE.name, "-k", kernel, "--cc", cc, "--json"]
    started = time.monotonic()
    run = subprocess.run(command, cwd=home, env=harness.environment(home), capture_output=True, text=True)
    elapsed_s = time.monotonic() - started
    (result,) = harness.read_answer(run.returncode, run.stdout, run.stderr)["results"]
    if result["identical"] is not False:
        sys.exit(f"{kernel} has identical code with '{points[0]}' and '{points[1]}', so nothing was timed")
    print(f"{kernel}: {result['verdict']} at {result['ratio']:.3f}x in {elapsed_s:.1f} s", file=sys.stderr)
    return Result(result["verdict"], elapsed_s)


def print_row(kernel: str, neighbour: str, results: list[Result]) -> None:
    if results:
        counts = " | ".join(str(sum(result.verdict in verdicts for result in results)) for verdicts in COLUMNS.values())
        elapsed_s = statistics.median(result.elapsed_s for result in results)
        print(f"| {kernel} | {neighbour} | {len(results)} | {counts} | {elapsed_s:.2f} s |")


def print_table(results: dict[tuple[str, bool], list[Result]]) -> None:
    print(f"| Kernel | Neighbour | Comparisons | {' | '.join(COLUMNS)} | Median time |\n|---|---|---|---|---|---|---|")
    for (kernel, is_noisy), group in results.items():
        print_row(kernel, "noisy" if is_noisy else "none", group)
    print_row("all", "", [result for group in results.values() for result in group])


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--comparisons", "-n", type=harness.positive, default=300, metavar="N", help="(%(default)s)")
    parser.add_argument("--cc", default="gcc", help="(%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the binaries (%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the builds and the store, timings.db")
    options = parser.parse_args()

    rng = random.Random(options.seed)
    results: dict[tuple[str, bool], list[Result]] = {group: [] for group in GROUPS}
    with harness.workspace(options.keep) as home:
        shutil.copy(SOURCE, home)
        try:
            for number in range(options.comparisons):
                kernel, is_noisy = group = GROUPS[number % len(GROUPS)]
                with harness.neighbours(is_noisy):
                    # A neighbour starts at rest; a short comparison would be over before its first burst.
                    time.sleep(0.6 if is_noisy else 0)
                    results[group].append(compare(home, kernel, options.cc, rng))
        finally:
            print_table(results)


if __name__ == "__main__":
    main()
