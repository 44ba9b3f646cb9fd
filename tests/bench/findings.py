#!/usr/bin/env python3
"""Explain each slowdown of mechanisms.c from an empty cache, and print the function, the findings and the best cure.

A pair that is not slower on this machine, or whose compiler is missing, is left out. The status is 1 if any other gets
the wrong function, a wrong finding, or no cure where one is known.
"""

import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import ask, make_parser, positive, print_table, workspace

SOURCE = Path(__file__).resolve().with_name("mechanisms.c")
BY_MACRO = "flags=-O3 'flags=-O3 -DSLOW' --cc gcc"


@dataclass
class Pair:
    compilers: str
    points: str
    functions: str  # any of these may come first
    kinds: str
    has_cure: bool = False


PAIRS = {
    "gather": Pair(
        "clang-19", "target=znver3 target=znver4 --cc clang-19 --flags=-O3", "look_up", "gather-scatter", True
    ),
    "swap": Pair("gcc-11", "flags=-O2 flags=-O3 --cc gcc-11", "bubble", "store-forwarding", True),
    "fuse": Pair("clang-13 clang-16", "cc=clang-13 cc=clang-16 --target x86-64-v3", "dot", "fused-chain", True),
    "fill": Pair("clang-13 clang-19", "cc=clang-13 cc=clang-19 --flags=-O3", "fill_slots", "lost-vectorisation", True),
    "subnormal": Pair("gcc-12", "'flags=-O2 -ffast-math' flags=-O2 --cc gcc-12", "decay", "subnormals", True),
    "call": Pair("gcc", BY_MACRO, "total scramble", "lost-inlining lost-vectorisation"),
    "divide": Pair("gcc", BY_MACRO, "wrap", "division"),
    "library": Pair("gcc", BY_MACRO, "squares", "library-call"),
    "more": Pair("gcc", BY_MACRO, "add_and_hash", ""),
}


def explain(kernel: str) -> dict[str, str]:
    pair = PAIRS[kernel]
    row = dict.fromkeys(("kernel", "answer", "ratio", "function", "findings", "best cure", "seconds"), "")
    if not all(map(shutil.which, pair.compilers.split())):
        return row | {"kernel": kernel, "answer": f"needs {pair.compilers}"}
    with workspace() as home:
        elapsed_s, answer = ask(["explain", *shlex.split(pair.points), "-k", f"^{kernel}$", str(SOURCE)], home, home)
    row |= {"kernel": kernel, "ratio": f"{answer['ratio']:.2f}x", "seconds": f"{elapsed_s:.1f}"}
    if answer["verdict"] != "slower":
        return row | {"answer": "not slower"}
    function, kinds = answer["functions"][0]["name"], [finding["kind"] for finding in answer["findings"]]
    cures = [f"`{remedy['flags']}` {remedy['ratio']:.2f}x" for remedy in answer["remedies"]]
    is_right = function in pair.functions.split() and kinds == pair.kinds.split() and bool(cures) >= pair.has_cure
    return row | {
        "answer": "right" if is_right else "WRONG",
        "function": function,
        "findings": ", ".join(kinds),
        "best cure": "".join(cures[:1]),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--runs", type=positive, default=3, help="for each pair (default: 3)")
    parser.add_argument("--only", nargs="+", choices=list(PAIRS), default=list(PAIRS), help="the kernels")
    options = parser.parse_args()
    rows = [explain(kernel) for kernel in options.only for _ in range(options.runs)]
    print_table(rows)
    sys.exit(any(row["answer"] == "WRONG" for row in rows))


if __name__ == "__main__":
    main()
