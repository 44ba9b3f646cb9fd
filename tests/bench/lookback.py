#!/usr/bin/env python3
"""Times `perfhunt history` on a large store, for one kernel and for all, and checks the steps that it finds."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import big_store
import harness

QUESTIONS = ["-k ^kernel0/n=100$", "-k ^kernel0$", "-k ^kernel0$ --json", "", "--json"]


def run_once(repository: Path, arguments: list[str]) -> tuple[float, float, float]:
    """Seconds of wall clock and of CPU, and the peak of memory in MB."""
    start = time.perf_counter()
    command = [harness.perfhunt_path(), "history", *arguments]
    # GNU time is small; a child of this process would be charged for its parent's memory.
    done = subprocess.run(["time", "-f", "%U %S %M", *command], cwd=repository, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, check=False)
    wall = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split())
    return wall, user + system, kilobytes * 1024 / 1e6


def check_steps(repository: Path, timings: int) -> None:
    command = [harness.perfhunt_path(), "history", "--json"]
    answer = json.loads(subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout)
    planted = [(one.kernel, f"Change {one.step_at}") for one in big_store.plan(timings) if one.step_at]
    found = sum((step["kernel"], step["subject"]) in planted for step in answer["steps"])
    points = sum(len(series["points"]) for series in answer["series"])
    print(f"{points} timings in {len(answer['series'])} series: {found} of {len(planted)} steps found at their commit, "
          f"and {len(answer['steps']) - found} others")


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--timings", type=harness.positive, default=1_000_000)
    parser.add_argument("--runs", type=harness.positive, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the repository and its store there")
    options = parser.parse_args()
    os.environ.pop("PERFHUNT_DB", None)
    with harness.workspace(options.keep) as folder:
        repository = big_store.make(folder, options.timings)
        print("| perfhunt history | Median time | CPU | Peak memory |\n|---|---|---|---|")
        for question in QUESTIONS:
            runs = [run_once(repository, question.split()) for _ in range(options.runs)]
            wall, cpu, megabytes = map(statistics.median, zip(*runs))
            print(f"| {question or 'all of it'} | {wall:.3f} s | {cpu:.2f} s | {megabytes:.0f} MB |", flush=True)
        check_steps(repository, options.timings)


if __name__ == "__main__":
    main()
