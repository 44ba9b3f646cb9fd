#!/usr/bin/env python3
"""Times a bisect over ssh against the same bisect made locally, on planted histories.

The host is this machine, reached through an sshd that is started on loopback. Every run starts from empty caches and
an empty store, and the two take turns to go first. PERFHUNT names the program (build/perfhunt).
"""

import json
import random
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import harness
from history import Case, Planted, plant

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
import servers  # noqa: E402

HOSTS = ("local", "remote")


def bisect(home: Path, planted: Planted, host: str, seed: int, ssh: Mapping[str, str]) -> tuple[bool, float]:
    """Whether it names the planted commit and no other, and how many seconds it takes."""
    command = [harness.perfhunt_path(), "bisect", planted.good, planted.bad, "-k", "digest", "--json",
               f"--host={host}", f"--seed={seed}"]
    started = time.monotonic()
    run = subprocess.run(command, cwd=home / "repo", env={**harness.environment(home / host), **ssh},
                         capture_output=True, text=True)
    elapsed_s = time.monotonic() - started
    culprits = harness.read_answer(run.returncode, run.stdout, run.stderr)["culprits"]
    return [culprit.get("commit") for culprit in culprits] == [planted.culprit], elapsed_s


def trial(seed: int, commits: int, slowdown: float, ssh: Mapping[str, str]) -> dict[str, tuple[bool, float]]:
    with harness.workspace() as home:
        planted = plant(home / "repo", Case(slowdown), seed, commits)
        there = shlex.join(["env", f"XDG_CACHE_HOME={home}/there", harness.perfhunt_path()])
        program = servers.script(home / "perfhunt", f'exec {there} "$@"')
        with (home / "repo/perfhunt.yaml").open("a") as config:
            config.write(f"hosts: {json.dumps({'remote': {'ssh': 'remote', 'perfhunt': str(program)}})}\n")
        return {host: bisect(home, planted, host, seed, ssh) for host in random.Random(seed).sample(HOSTS, 2)}


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--trials", type=harness.positive, default=10, help="histories (%(default)s)")
    parser.add_argument("--commits", type=harness.positive, default=1000, help="in each history (%(default)s)")
    parser.add_argument("--slowdown", type=float, default=0.3, help="planted, as a share of the work (%(default)s)")
    options = parser.parse_args()
    if options.commits < 10 or options.slowdown <= 0:
        parser.error("--commits must be at least 10, and --slowdown above 0")
    try:
        with servers.sshd() as ssh:
            trials = [trial(seed + 1, options.commits, options.slowdown, ssh) for seed in range(options.trials)]
    except servers.Unavailable as reason:
        sys.exit(f"{reason}; `.ci/packages servers` installs sshd")
    print("| Host | Right | Median time | Total time |\n|---|---|---|---|")
    for host in HOSTS:
        right, times = sum(each[host][0] for each in trials), [each[host][1] for each in trials]
        print(f"| {host} | {right} of {len(trials)} | {statistics.median(times):.2f} s | {sum(times):.1f} s |")
    ratios = [each["remote"][1] / each["local"][1] for each in trials]
    print(f"\nOver ssh: {statistics.median(ratios):.2f}x the time (median; {min(ratios):.2f}x to {max(ratios):.2f}x)")


if __name__ == "__main__":
    main()
