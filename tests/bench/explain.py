#!/usr/bin/env python3
"""Explain each example several times, each from an empty cache and store, and print the answers and the seconds.

An answer is right if its first function and its kinds of finding are those of the example's README. The status is 1
if any is wrong. argmin shows its slowdown only on a CPU with AVX-512, and is left out elsewhere.
"""

import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import environment, make_parser, perfhunt_path, positive, read_answer, workspace

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@dataclass
class Question:
    example: str
    arguments: str  # {fix} is the commit that the example's history plants
    functions: str  # any of these may come first
    kinds: str
    also: str = ""  # kinds that are true too, but not needed

    def is_answered_by(self, function: str, kinds: set[str]) -> bool:
        return function in self.functions.split() and kinds - set(self.also.split()) == set(self.kinds.split())


QUESTIONS = {
    "argmin": Question("argmin", "target=x86-64 target=native -k argmin --cc clang", "argmin", "branch-to-select"),
    "findmin": Question(
        "argmin", "kernel=findmin kernel=argmin --cc clang --target native", "argmin", "branch-to-select"
    ),
    "strides": Question(
        "strides",
        "kernel=held kernel=rebuilt --cc gcc",
        "add_rebuilt constant_offset constant_strides vector_new vector_free",
        "allocation",
    ),
    "shift-indices": Question("shift-indices", "{fix} {fix}^ --cc gcc", "has_free_variable", "growth"),
    "checked": Question(
        "inbounds", "kernel=unchecked kernel=checked --cc gcc", "add_checked", "bounds-checks lost-vectorisation"
    ),
    "zipped": Question(
        "inbounds",
        "kernel=unchecked kernel=zipped --cc gcc",
        "zip add_zipped",
        "lost-inlining bounds-checks",
        also="lost-vectorisation",
    ),
    "reductions": Question(
        "reductions", "suite=reference suite=library -k axes=1$ --cc gcc", "max_over box_max", "lost-vectorisation"
    ),
}


def ask(question: Question) -> tuple[dict[str, Any], float]:
    """Returns the answer, and the seconds that it took."""
    with workspace() as home:
        source, folder, fix = EXAMPLES / question.example, home / "example", ""
        if "{fix}" in question.arguments:
            fix = subprocess.check_output([sys.executable, source / "history.py", folder], text=True).strip()
        else:
            shutil.copytree(source, folder)
        command = [perfhunt_path(), "explain", *shlex.split(question.arguments.format(fix=fix)), "--json"]
        start = time.monotonic()
        done = subprocess.run(command, cwd=folder, env=environment(home), capture_output=True, text=True)
        return read_answer(done.returncode, done.stdout, done.stderr), time.monotonic() - start


def report(name: str, runs: int) -> bool:
    """Prints a row for each run, then their sum. Returns whether all were right."""
    right, slowest_s = 0, 0.0
    for _ in range(runs):
        answer, elapsed_s = ask(QUESTIONS[name])
        function = answer["functions"][0]["name"] if answer["functions"] else "-"
        kinds = {finding["kind"] for finding in answer["findings"]}
        cures = ", ".join(f"{remedy['flags']} ({remedy['ratio']:.2f}x)" for remedy in answer["remedies"])
        is_right = QUESTIONS[name].is_answered_by(function, kinds)
        right, slowest_s = right + is_right, max(slowest_s, elapsed_s)
        mark, findings = "right" if is_right else "WRONG", ", ".join(sorted(kinds))
        print(f"  {mark}  {elapsed_s:5.1f} s  {function:18}  {findings or '-':48}  {cures or '-'}", flush=True)
    print(f"{name}: {right} of {runs} right, slowest {slowest_s:.1f} s\n")
    return right == runs


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--runs", type=positive, default=5, help="for each question (default: 5)")
    parser.add_argument("--only", nargs="+", choices=list(QUESTIONS), default=list(QUESTIONS), help="the questions")
    options = parser.parse_args()
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    print(f"{'':7}  {'time':>7}  {'function':18}  {'findings':48}  cures")
    is_right = True
    for name in options.only:
        if QUESTIONS[name].example == "argmin" and not has_avx512:
            print(f"{name}: left out, as this CPU has no AVX-512\n")
        else:
            is_right &= report(name, options.runs)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
