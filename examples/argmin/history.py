#!/usr/bin/env python3
"""Write the history of a small statistics library, from the tag v1.0 to main, with two planted slowdowns.

Prints a line for each: the kernel, and the commit that slows it. Those commits replace before/KERNEL.c with
src/KERNEL.c; the others change no kernel's work.
"""

import argparse
import platform
import random
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMITS = 400
PLANTED = {
    137: ("mean", "Keep the mean accurate on long input"),
    261: ("argmin", "Treat NaN as the smallest value"),
}
AUTHORS = ["Ada", "Brook", "Chen", "Dara"]
TOPICS = ["empty input", "infinities", "negative zero", "subnormals", "ties", "long input", "unaligned input"]
HELPERS = {"above": ">", "below": "<", "from": ">=", "up_to": "<="}


class History:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.stream: list[str] = []

    def commit(self, subject: str, files: dict[str, str]) -> None:
        self.files |= files
        mark = len(self.stream) + 1
        author = AUTHORS[len(subject) % len(AUTHORS)]
        lines = [
            f"commit refs/heads/main\nmark :{mark}",
            f"committer {author} <{author.lower()}@example.org> {1_700_000_000 + 50_000 * mark} +0000",
            f"data {len(subject)}\n{subject}",
            *(f"M 644 inline {path}\ndata {len(text.encode())}\n{text}" for path, text in files.items()),
        ]
        self.stream.append("\n".join(lines) + "\n")

    def append(self, subject: str, additions: dict[str, str]) -> None:
        self.commit(subject, {path: self.files.get(path, "") + text for path, text in additions.items()})

    def save(self, folder: Path) -> list[str]:
        """Returns the commits' ids, oldest first."""

        def git(*arguments: str, stdin: str = "") -> str:
            command = ["git", "-C", str(folder), *arguments]
            return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

        git("init", "-q", "-b", "main")
        git("fast-import", "--quiet", stdin="".join(self.stream) + "reset refs/tags/v1.0\nfrom :1\n")
        git("checkout", "-q", "-f", "main")
        return git("rev-list", "--reverse", "main").split()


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
    files = {path: (HERE / path).read_text() for path in ("src/stats.h", "bench/kernels.c", "perfhunt.yaml")}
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder = parser.parse_args().folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        parser.error(f"{folder} is in use; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    ids = make_history().save(folder)
    for number, (kernel, _) in PLANTED.items():
        print(kernel, ids[number])


if __name__ == "__main__":
    main()
