#!/usr/bin/env python3
"""Write the history of a small statistics library, from the tag v1.0 to main, with two planted slowdowns.

Prints a line for each: the kernel, and the commit that slows it. Those commits replace before/KERNEL.c with
src/KERNEL.c; the others change no kernel's work.
"""

import platform
import random
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from histories import History, new_folder  # noqa: E402

COMMITS = 400
PLANTED = {
    137: ("mean", "Keep the mean accurate on long input"),
    261: ("argmin", "Treat NaN as the smallest value"),
}
TOPICS = ["empty input", "infinities", "negative zero", "subnormals", "ties", "long input", "unaligned input"]
HELPERS = {"above": ">", "below": "<", "from": ">=", "up_to": "<="}


def add_helper(history: History, rng: random.Random, limit: int) -> None:
    word, operator = rng.choice(list(HELPERS.items()))
    name = f"count_{word}_{limit}"
    signature = f"size_t {name}(const double *x, size_t n)"
    body = f"    size_t count = 0;\n    while (n--)\n        count += x[n] {operator} {limit};\n    return count;\n"
    history.append(f"Add {name}", {"src/stats.h": f"{signature};\n", "src/count.c": f"\n{signature}\n{{\n{body}}}\n"})


def add_harmless(history: History, rng: random.Random, number: int) -> None:
    function, topic = rng.choice(["argmin", "mean"]), rng.choice(TOPICS)
    kind = rng.choices(["docs", "test", "comment", "helper"], weights=[8, 8, 1, 3])[0]
    if kind == "docs":
        history.append(f"Document {function} on {topic}", {f"docs/{function}.md": f"- Handles {topic}.\n"})
    elif kind == "test":
        history.append(f"Test {function} on {topic}", {f"tests/{function}.txt": f"{topic}, seed {number}\n"})
    elif kind == "comment":
        history.append(f"Note how {function} treats {topic}", {f"src/{function}.c": f"/* Mind {topic}. */\n"})
    else:
        add_helper(history, rng, number)


def make_history() -> History:
    history, rng = History(), random.Random(1)
    before = {kernel: (HERE / f"before/{kernel}.c").read_text() for kernel, _ in PLANTED.values()}
    unchanged = ("src/stats.h", "src/findmin.c", "bench/kernels.c", "perfhunt.yaml")
    files = {path: (HERE / path).read_text() for path in unchanged}
    if platform.machine() != "x86_64":
        files["perfhunt.yaml"] = files["perfhunt.yaml"].replace("x86-64", "generic")
    files |= {f"src/{kernel}.c": text for kernel, text in before.items()}
    history.commit("Release 1.0", files | {"src/count.c": '#include "stats.h"\n'})
    for number in range(1, COMMITS + 1):
        if number in PLANTED:
            kernel, subject = PLANTED[number]
            path = f"src/{kernel}.c"
            history.commit(subject, {path: history.files[path].replace(before[kernel], (HERE / path).read_text())})
        else:
            add_harmless(history, rng, number)
    return history


def main() -> None:
    ids = make_history().save(new_folder(__doc__))
    for number, (kernel, _) in PLANTED.items():
        print(kernel, ids[number])


if __name__ == "__main__":
    main()
