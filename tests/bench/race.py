#!/usr/bin/env python3
"""Races bisectors on planted histories: who names the culprit, how soon, and with how many builds.

Every run starts from a new repository and empty caches. An answer is right if it is the planted commit and no other,
or "nothing" where nothing was planted; unsure if the tool gives up or names a range; else wrong.
PERFHUNT names the program (build/perfhunt). asv needs virtualenv, pip, wheel and build beside it.

Rows:
  2x             twice the work, in a steady kernel
  merges         30% more, inside a topic branch; a tenth of the commits do not compile
  noisy          3% more, beside a noisy neighbour
  branchy        10% more, in a kernel whose time moves with its placement
  branchy-noisy  the same, beside a noisy neighbour
  nothing        nothing planted, in the branchy kernel
"""

import argparse
import json
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import harness
from history import Case, plant

MAKE = f"make -s -j{harness.CPUS}"
CACHED_MAKE = f"{MAKE} 'CC=ccache gcc'"
UNSURE = "unsure"
SCORES = ("right", "wrong", UNSURE)

ROWS = {
    "2x": Case(1),
    "merges": Case(0.3, has_merges=True, has_broken=True),
    "noisy": Case(0.03, is_noisy=True),
    "branchy": Case(0.1, "sort"),
    "branchy-noisy": Case(0.1, "sort", is_noisy=True),
    "nothing": Case(0, "sort"),
}


@dataclass(frozen=True)
class Question:
    repo: Path  # its parent is the run's scratch folder
    good: str
    bad: str
    kernel: str

    def shell(self, command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, shell=True, cwd=self.repo, env=harness.environment(self.repo.parent) | variables,
            stdin=subprocess.DEVNULL, capture_output=True, text=True,
        )


class Answer(NamedTuple):
    named: str | None  # commit ids, UNSURE, or None for "nothing is slower"
    builds: int


class Result(NamedTuple):
    score: str
    elapsed_s: float
    builds: int


def ask_perfhunt(question: Question, options: str = "") -> Answer:
    program = shlex.quote(harness.perfhunt_path())
    run = question.shell(f"{program} bisect {question.good} {question.bad} {options or f'-k {question.kernel}'} --json")
    answer = harness.read_answer(run.returncode, run.stdout, run.stderr)
    if answer["verdict"] == "found":
        return Answer(",".join(culprit.get("commit", "a range") for culprit in answer["culprits"]), answer["builds"])
    return Answer(None if answer["verdict"] == "none" else UNSURE, answer["builds"])


def ask_perfhunt_command(question: Question) -> Answer:
    """With the project's own build and timing program, and no kernel file."""
    return ask_perfhunt(question, f"--build '{MAKE}' --run './timer {question.kernel}'")


def ask_git_hyperfine(question: Question) -> Answer:
    """git bisect as an expert runs it: incremental cached builds, the best of 20 runs, each commit timed next to the
    good build, and the threshold midway between the ends."""
    builds = 1

    def slowdown() -> float | None:
        nonlocal builds
        builds += 1
        if question.shell(CACHED_MAKE).returncode:
            return None
        timers = f"'../good {question.kernel}' './timer {question.kernel}'"
        question.shell(f"hyperfine -N --warmup 2 --runs 20 --export-json ../times.json {timers}").check_returncode()
        old, new = json.loads((question.repo.parent / "times.json").read_text())["results"]
        return float(new["min"] / old["min"])

    question.shell(f"git checkout -q {question.good} && {CACHED_MAKE} && cp timer ../good").check_returncode()
    question.shell(f"git checkout -q {question.bad}").check_returncode()
    whole = slowdown()
    if whole is None or whole < 1.01:
        return Answer(None if whole else UNSURE, builds)
    said = question.shell(f"git bisect start {question.bad} {question.good}", LC_ALL="C")
    while not (found := re.search(r"^(\w{40}) is the first '?bad'? commit", said.stdout, re.M)):
        if said.returncode:
            return Answer(UNSURE, builds)
        ratio = slowdown()
        verdict = "skip" if ratio is None else "bad" if ratio > math.sqrt(whole) else "good"
        said = question.shell(f"git bisect {verdict}", LC_ALL="C")
    return Answer(found[1], builds)


def write_asv_project(home: Path, question: Question, tally: Path) -> None:
    library = home / "libcodec.so"
    build = (
        f"echo >>{shlex.quote(str(tally))}; {CACHED_MAKE} 'CFLAGS=-O2 -fPIC' libcodec.a"
        f" && gcc -shared src/*.o -o {shlex.quote(str(library))}"
    )
    (home / "benchmarks").mkdir(parents=True)
    (home / "asv.conf.json").write_text(json.dumps({
        "version": 1, "project": "codec", "repo": str(question.repo), "branches": ["main"],
        "environment_type": "virtualenv", "build_cache_size": 0,
        "build_command": [f"/bin/sh -c {shlex.quote(build)}"], "install_command": [], "uninstall_command": [],
    }))
    (home / "benchmarks/__init__.py").write_text(
        "import ctypes, random\nDATA = random.Random(1).randbytes(32768)\n"
        f"def setup():\n    global KERNEL\n    KERNEL = ctypes.CDLL({str(library)!r}).{question.kernel}\n"
        "def time_kernel():\n    KERNEL(DATA, ctypes.c_size_t(32768))\n"
    )


def ask_asv(question: Question) -> Answer:
    """`asv find` at its default sampling, with cached builds, calling the kernel through ctypes."""
    home, tally = question.repo.parent / "asv", question.repo.parent / "builds"
    write_asv_project(home, question, tally)
    # The packages of asv's own Python serve the virtualenv, so that no download is timed.
    own_python = Path(shutil.which("asv") or "").resolve().parent
    run = question.shell(
        f"cd ../asv && asv machine --yes && asv find {question.good}..{question.bad} time_kernel",
        HOME=str(home), PATH=f"{own_python}:{os.environ['PATH']}",
        PIP_NO_INDEX="1", VIRTUALENV_SYSTEM_SITE_PACKAGES="1",
    )
    if "Running approximately" not in run.stdout:
        sys.exit(f"asv did not start its search: {run.stdout[-500:]}{run.stderr[-500:]}")
    found = re.search(r"Greatest regression found: (\w+)", run.stdout)
    named = question.shell(f"git rev-parse {found[1]}").stdout.strip() if found else UNSURE
    return Answer(named, len(tally.read_text()) if tally.exists() else 0)


class Tool(NamedTuple):
    ask: Callable[[Question], Answer]
    needs: list[str]


TOOLS = {
    "perfhunt": Tool(ask_perfhunt, ["gcc"]),
    "perfhunt-command": Tool(ask_perfhunt_command, ["gcc", "make"]),
    "git-hyperfine": Tool(ask_git_hyperfine, ["gcc", "make", "ccache", "hyperfine"]),
    "asv": Tool(ask_asv, ["gcc", "make", "ccache", "asv"]),
}


def race(row: str, tool: str, seed: int, commits: int, keep: Path | None) -> Result:
    case = ROWS[row]
    with harness.workspace(keep / f"{row}-{seed}-{tool}" if keep else None) as home:
        planted = plant(home / "repo", case, seed, commits)
        with harness.neighbours(case.is_noisy):
            started = time.monotonic()
            named, builds = TOOLS[tool].ask(Question(home / "repo", planted.good, planted.bad, case.kernel))
            elapsed_s = time.monotonic() - started
        (home / "answer.json").write_text(json.dumps(planted._asdict() | {"named": named}, indent=2) + "\n")
    score = "right" if named == planted.culprit else UNSURE if named == UNSURE else "wrong"
    print(f"{row}, seed {seed}, {tool}: {score} in {elapsed_s:.1f} s, {builds} builds", file=sys.stderr)
    return Result(score, elapsed_s, builds)


def print_table(results: dict[tuple[str, str], list[Result]]) -> None:
    print("| Row | Tool | Right | Wrong | Unsure | Median time | Median builds |\n|---|---|---|---|---|---|---|")
    for (row, tool), runs in results.items():
        counts = " | ".join(str(sum(run.score == score for run in runs)) for score in SCORES)
        elapsed_s = statistics.median(run.elapsed_s for run in runs)
        print(f"| {row} | {tool} | {counts} | {elapsed_s:.1f} s | {statistics.median(run.builds for run in runs):g} |")


def names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"unknown name '{name}'; there are: {', '.join(known)}")
        return text.split(",")

    return parse


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    if not (seeds := range(int(first), int(last or first) + 1)):
        raise argparse.ArgumentTypeError(f"{text} holds no seed")
    return seeds


def main() -> None:
    installed = [tool for tool in TOOLS if tool != "asv" or shutil.which("asv")]
    parser = harness.make_parser(__doc__)
    parser.add_argument("--rows", type=names_among(ROWS), default=list(ROWS), metavar="ROW,...", help="(all)")
    parser.add_argument("--tools", type=names_among(TOOLS), default=installed, metavar="TOOL,...",
                        help="(perfhunt, perfhunt-command, git-hyperfine, and asv if it is installed)")
    parser.add_argument("--seeds", type=seed_range, default="1-10", metavar="FIRST[-LAST]", help="(%(default)s)")
    parser.add_argument("--commits", type=int, default=1000, help="in each history (%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each run's repository, caches and answer")
    options = parser.parse_args()
    if options.commits < 10:
        parser.error("--commits must be at least 10")
    for program in (program for tool in options.tools for program in TOOLS[tool].needs):
        if not shutil.which(program):
            sys.exit(f"{program} is not on PATH")

    results: dict[tuple[str, str], list[Result]] = {}
    try:
        for row in options.rows:
            # The tools take turns, so that a drift in the machine's speed falls on all alike.
            for seed in options.seeds:
                for tool in options.tools:
                    result = race(row, tool, seed, options.commits, options.keep)
                    results.setdefault((row, tool), []).append(result)
    finally:
        print_table(results)


if __name__ == "__main__":
    main()
