#!/usr/bin/env python3
"""Times the gate over many kernels in one program, of which a change reaches three, and counts its false alarms.

On the branch `harmless` the three get other constants and do the same work, so any `slower` or `faster` is a false
alarm. On the branch `slower` one of them also does 10% more. The first run builds, and is shown apart.
PERFHUNT names the program (build/perfhunt).
"""

import statistics
import sys
from pathlib import Path
from typing import Any

import harness

CONFIG = """\
suites:
  wide:
    kernels: bench/kernels.c
    sources: src/*.c
matrix:
  cc: gcc
"""

# Bound by latency, by branch prediction, and by loads.
BODIES = [
    "for (int i = 0; i < WORK; i++) sum = (sum ^ bytes[i]) * 1099511628211u;",
    "for (int i = 0; i < WORK; i++) for (int j = bytes[i] & 7; j; j--) sum = sum * 3 + bytes[j];",
    "for (int i = 0; i < WORK; i++) sum += bytes[(sum + i) & 8191];",
]
FUNCTIONS_PER_FILE = 20


def signature(number: int) -> str:
    return f"uint64_t function{number}(const uint8_t *bytes)"


def sources(count: int, changes: dict[int, tuple[int, int]]) -> dict[str, str]:
    """`changes` gives some functions their own constant and amount of work."""
    files: dict[str, str] = {}
    for number in range(count):
        salt, work = changes.get(number, (1000 + number, 4000))
        path, body = f"src/part{number // FUNCTIONS_PER_FILE}.c", BODIES[number % 3].replace("WORK", str(work))
        function = f"{signature(number)} {{\n    uint64_t sum = {salt};\n    {body}\n    return sum;\n}}\n"
        files[path] = files.get(path, "#include <stdint.h>\n") + function
    return files


def kernels(count: int) -> str:
    return "#include <perfhunt.h>\nstatic uint8_t bytes[8192];\n" + "".join(
        f"{signature(number)};\nPH_KERNEL(k{number}) {{\n    ph_random_fill(bytes, sizeof bytes);\n"
        f"    PH_LOOP {{ PH_KEEP(function{number}(bytes)); }}\n}}\n"
        for number in range(count)
    )


def plant(repo: Path, count: int) -> None:
    harmless = {number: (500_000 + number, 4000) for number in range(3)}
    start = sources(count, {}) | {"bench/kernels.c": kernels(count), "perfhunt.yaml": CONFIG}
    harness.write_repository(repo, [
        harness.commit_record(1, "Start the library", [], start),
        harness.commit_record(2, "Change three constants", [1], sources(count, harmless)),
        harness.commit_record(3, "Do more", [1], sources(count, harmless | {0: (500_000, 4400)})),
        "reset refs/heads/harmless\nfrom :2\n\nreset refs/heads/slower\nfrom :3\n\nreset refs/heads/main\nfrom :1\n",
    ], {})


def named(answer: dict[str, Any], *verdicts: str) -> set[str]:
    return {result["kernel"] for result in answer["results"] if result["verdict"] in verdicts}


def measure(home: Path, branch: str, guilty: set[str], runs: int) -> dict[str, str]:
    results = []
    for _ in range(runs + 1):
        results.append(harness.ask(["compare", f"main...{branch}"], home / "repo", home))
        print(f"{branch}: {results[-1][0]:.1f} s", file=sys.stderr)
    spent_s, answers = zip(*results[1:])
    return {
        "Change": branch,
        "Kernels": str(len(answers[0]["results"])),
        "Timed": str(sum(not result["identical"] for result in answers[0]["results"])),
        "First run": f"{results[0][0]:.1f} s",
        "Median": f"{statistics.median(spent_s):.2f} s",
        "Longest": f"{max(spent_s):.2f} s",
        "False alarms": f"{sum(bool(named(answer, 'slower', 'faster') - guilty) for answer in answers)} of {runs}",
        "Missed": f"{sum(bool(guilty - named(answer, 'slower')) for answer in answers)} of {runs}" if guilty else "",
        "Inconclusive": f"{sum(bool(named(answer, 'inconclusive')) for answer in answers)} of {runs}",
    }


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--kernels", type=int, default=200, help="(%(default)s)")
    parser.add_argument("--runs", type=harness.positive, default=20, help="of each change (%(default)s)")
    parser.add_argument("--neighbour", action="store_true", help="run beside a noisy process on each CPU")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the repository, the caches and the store")
    options = parser.parse_args()
    if options.kernels < 3:
        parser.error("--kernels must be at least 3")

    with harness.workspace(options.keep) as home, harness.neighbours(options.neighbour):
        plant(home / "repo", options.kernels)
        harness.print_table([measure(home, "harmless", set(), options.runs),
                             measure(home, "slower", {"k0"}, options.runs)])


if __name__ == "__main__":
    main()
