#!/usr/bin/env python3
"""Times `perfhunt matrix --rev A..B` beside a loop of git checkout, make with ccache, and hyperfine.

Both start from empty caches, and time both kernels of a planted history with gcc -O2. The peer makes 20 runs of each,
far fewer than hyperfine's default, over the first commits only; its first, full build counts once, and the rest is
scaled to the whole history. One commit makes `digest` 30% slower, so the stored ratios can be checked too.
PERFHUNT names the program (build/perfhunt).
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import harness
from history import HOT, Case, Planted, plant
from race import CACHED_MAKE, Question

SLOWDOWN = 0.3


def commits_of(repo: Path) -> list[str]:
    return subprocess.check_output(["git", "rev-list", "--reverse", "main"], cwd=repo, text=True).split()


def time_fill(repo: Path, planted: Planted) -> tuple[float, dict[str, Any]]:
    return harness.ask(["matrix", "--rev", f"{planted.good}..{planted.bad}", "--target="], repo, repo.parent)


def time_peer(repo: Path, planted: Planted, sample: int) -> float:
    commits, question = commits_of(repo), Question(repo, planted.good, planted.bad, "")
    timers = " ".join(f"'./timer {kernel}'" for kernel in HOT)
    spent_s = []
    for commit in commits[:sample]:
        started = time.monotonic()
        question.shell(
            f"git checkout -q {commit} && {CACHED_MAKE} && hyperfine -N --warmup 2 --runs 20 {timers}"
        ).check_returncode()
        spent_s.append(time.monotonic() - started)
    return spent_s[0] + statistics.mean(spent_s[1:]) * (len(commits) - 1)


def worst_error(answer: dict[str, Any], commits: list[str], culprit: str | None, kernel: str) -> float:
    """How far a stored ratio is from the work that was planted."""
    slow = set(commits[commits.index(culprit):]) if culprit and kernel == "digest" else set()
    return max(
        abs(float(cell["ratio_to_anchor"]) / (1 + SLOWDOWN * (cell["commit"] in slow)) - 1)
        for cell in answer["cells"] if cell["kernel"] == kernel
    )


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--commits", type=int, default=1000, help="in the history (%(default)s)")
    parser.add_argument("--peer-commits", type=int, default=100, help="that the peer builds and times (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the repository, the caches and the store")
    options = parser.parse_args()
    if options.commits < 10 or options.peer_commits < 2:
        parser.error("--commits must be at least 10, and --peer-commits at least 2")

    with harness.workspace(options.keep) as home:
        repo = home / "repo"
        planted = plant(repo, Case(SLOWDOWN), options.seed, options.commits)
        commits = commits_of(repo)
        fill_s, answer = time_fill(repo, planted)
        print(f"perfhunt took {fill_s:.1f} s", file=sys.stderr)
        again_s, _ = time_fill(repo, planted)
        peer_s = time_peer(repo, planted, options.peer_commits)
    figures = {
        "Commits": f"{len(commits):,}",
        "Cells timed": f"{answer['timed']:,} of {len(answer['cells']):,}",
        "perfhunt": f"{fill_s:.1f} s",
        "Run again": f"{again_s:.2f} s",
        "make, ccache, hyperfine": f"{peer_s:.0f} s",
        "Share": f"{fill_s / peer_s:.1%}",
        **{f"Worst error, {name}": f"{worst_error(answer, commits, planted.culprit, name):.1%}" for name in HOT},
    }
    harness.print_table([figures])


if __name__ == "__main__":
    main()
