#!/usr/bin/env python3
"""Times a process that does nothing with perfhunt and with `hyperfine -N`, in turns. All that either reports is the
cost of starting and awaiting a process, so the lower figure has the less overhead.

PERFHUNT names the program (build/perfhunt). The exit status is 1 if its median is the higher.
"""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import harness

COMMAND = shutil.which("true") or "/bin/true"


def ask_perfhunt(home: Path) -> float:
    run = subprocess.run([harness.perfhunt_path(), "matrix", "--run", COMMAND, "--json"], cwd=home,
                         env=harness.environment(home), capture_output=True, text=True)
    return float(harness.read_answer(run.returncode, run.stdout, run.stderr)["cells"][0]["ns"])


def ask_hyperfine(home: Path) -> float:
    times = home / "times.json"
    subprocess.run(["hyperfine", "-N", "--warmup", "1", "--runs", "100", "--export-json", str(times), COMMAND],
                   env=harness.environment(home), capture_output=True, check=True)
    return float(json.loads(times.read_text())["results"][0]["median"]) * 1e9


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--turns", type=harness.positive, default=30, help="(%(default)s)")
    options = parser.parse_args()
    if not shutil.which("hyperfine"):
        sys.exit("hyperfine is not on PATH")
    with harness.workspace() as home:
        own, peer = zip(*((ask_perfhunt(home), ask_hyperfine(home)) for _ in range(options.turns)))
    print("| Tool | Median | Least | Most |\n|---|---|---|---|")
    for tool, times in (("perfhunt", own), ("hyperfine -N", peer)):
        figures = (statistics.median(times), min(times), max(times))
        print(f"| {tool} | {' | '.join(f'{ns / 1e3:.0f} µs' for ns in figures)} |")
    sys.exit(statistics.median(own) > statistics.median(peer))


if __name__ == "__main__":
    main()
