#!/usr/bin/env python3
"""Kills perfhunt at random moments, fills its disk, cuts its cached files short and runs eight at once.

The kernels state their own times, so every answer and every stored row can be checked. After each fault the store
must be whole and hold all that was printed, no process may be left, and the same command must give the right answer.
The disk is a small tmpfs in a private mount namespace. PERFHUNT names the program (build/perfhunt).
"""

import collections
import contextlib
import ctypes
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import harness

COMMITS, CULPRIT = 12, 8
PR_SET_CHILD_SUBREAPER = 36
HANG_S, LINGER_S = 600, 5
SIGNALS = [(signal.SIGKILL, False), (signal.SIGKILL, True), (signal.SIGINT, True), (signal.SIGTERM, False)]

FILES = {
    "perfhunt.yaml": "suites: {main: {kernels: bench.c, sources: cost.c}}\nmatrix: {cc: gcc, target: native}\n",
    "bench.c": "#include <perfhunt.h>\nint cost(void);\n"
    "PH_KERNEL(work) { PH_SWEEP(n, 1, 2, 3); PH_LOOP { PH_ELAPSED_NS(cost()); } }\n",
    "main.c": '#include <stdio.h>\nint cost(void);\nint main(void) { printf("work: %d ns\\n", cost()); }\n',
    "Makefile": "program: main.o cost.o\n\t$(CC) -o $@ $^\n",
}
PATTERN = r"(?<kernel>\w+): (?<value>\d+) (?<unit>\w+)"
ENDS = [f"HEAD~{COMMITS - 1}", "HEAD"]
COMMANDS = {
    "matrix": ["matrix", "--flags=-O1", "--flags=-O2"],
    "fill": ["matrix", "--rev", "HEAD~6..HEAD~3", "-k", "n=1", "--again", "--json"],
    "compare": ["compare", *ENDS, "--json"],
    "bisect": ["bisect", *ENDS, "-k", "n=1", "--json"],
    "bisect with make": ["bisect", *ENDS, "--build", "make", "--run", "./program", "--pattern", PATTERN, "--json"],
}


class Fault(Exception):
    """A broken promise."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Fault(complaint)


def cost_ns(mark: int) -> int:
    return 200 if mark >= CULPRIT else 100


def cost_source(mark: int) -> str:
    return f"volatile int version = {mark};\nint cost(void) {{ return {cost_ns(mark)} + 0 * version; }}\n"


def is_left_alone() -> bool:
    """Whether every descendant ends soon. Orphans become this process's children."""
    deadline = time.monotonic() + LINGER_S
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.005)
        return False
    return True


def enter_mount_namespace() -> None:
    """Starts the script again where nobody else sees its mounts. It keeps its pid."""
    if os.environ.get("FAULTS_UNSHARED") != str(os.getpid()):
        command = ["unshare", "--map-current-user", "--keep-caps", "--mount", sys.executable, *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "FAULTS_UNSHARED": str(os.getpid())})


class Project:
    def __init__(self, home: Path) -> None:
        self.folder, self.state = home / "repo", home / "state"
        records = (
            harness.commit_record(mark, "Change", [], {**FILES, "cost.c": cost_source(mark)})
            for mark in range(1, COMMITS + 1)
        )
        self.ids = harness.write_repository(self.folder, records, {})
        self.state.mkdir()
        self.stored = 0

    def forget(self, *names: str) -> None:
        for path in (self.state / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.stored = 0 if "timings.db" in names else self.stored

    def start(self, arguments: list[str]) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [harness.perfhunt_path(), *arguments],
            cwd=self.folder,
            env=harness.environment(self.state),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def check_answer(self, name: str, process: subprocess.Popen[str]) -> None:
        out, err = process.communicate(timeout=HANG_S)
        expect(process.returncode == (name == "compare"), f"status {process.returncode}: {err[-500:]}")
        if name == "matrix":
            expect(out.count(" 200 ns") == 6, out)
        elif name == "compare":
            expect([round(result["ratio"], 3) for result in json.loads(out)["results"]] == [2] * 3, out)
        elif name != "fill":
            expect([culprit.get("commit") for culprit in json.loads(out)["culprits"]] == [self.ids[CULPRIT]], out)

    def run(self, name: str) -> float:
        started = time.monotonic()
        self.check_answer(name, self.start(COMMANDS[name]))
        return time.monotonic() - started

    def check_store(self, printed: str = "") -> None:
        """Reads a copy, which leaves a killed write's journal for perfhunt to deal with."""
        copy = self.folder.parent / "copy.db"
        for suffix in "", "-journal":
            Path(f"{copy}{suffix}").unlink(missing_ok=True)
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(self.state / f"timings.db{suffix}", f"{copy}{suffix}")
        with contextlib.closing(sqlite3.connect(copy)) as store:
            expect(store.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "the store is damaged")
            expect(not store.execute("PRAGMA foreign_key_check").fetchall(), "the store has half a record")
            is_made = store.execute("SELECT 1 FROM sqlite_master").fetchone()
            rows = store.execute("SELECT commit_id, status, median_ns FROM timings").fetchall() if is_made else []
        costs = {commit: cost_ns(mark) for mark, commit in self.ids.items()}
        wrong = [row for row in rows if row[1] != "ok" or round(row[2]) != costs[row[0]]]
        expect(not wrong, f"wrong rows were stored: {wrong[:3]}")
        expect(len(rows) >= self.stored + printed.count(" 200 ns"), "a finished measurement was lost")
        self.stored = len(rows)

    def check_aftermath(self, printed: str = "") -> None:
        expect(is_left_alone(), "a process outlived perfhunt")
        self.check_store(printed)
        status = subprocess.check_output(["git", "status", "--porcelain", "--ignored"], cwd=self.folder, text=True)
        expect(not status, f"the work tree changed: {status}")


class Trials:
    """Each method is one fault, and returns its outcome."""

    def __init__(self, project: Project, rng: random.Random) -> None:
        self.project, self.rng = project, rng
        self.last: str | None = None
        self.lasts_s: dict[tuple[str, bool], float] = {}
        for name in COMMANDS:
            project.forget("cache")
            self.lasts_s[name, True], self.lasts_s[name, False] = project.run(name), project.run(name)
        project.check_store()

    def kill(self) -> str:
        """Alternates between a command on an empty cache, and the same one again."""
        is_cold = self.last is None
        name = self.last or self.rng.choice(list(COMMANDS))
        self.last = name if is_cold else None
        while True:
            self.project.forget(*["cache"] * is_cold, *["timings.db"] * (self.rng.random() < 0.2))
            process = self.project.start(COMMANDS[name])
            time.sleep(self.rng.uniform(0, self.lasts_s[name, is_cold]))
            if process.poll() is None:
                break
            self.lasts_s[name, is_cold] *= 0.9
            self.project.check_answer(name, process)
            self.project.check_store()
        number, is_to_group = self.rng.choice(SIGNALS)
        (os.killpg if is_to_group else os.kill)(process.pid, number)
        out, err = process.communicate(timeout=HANG_S)
        expect(process.returncode in (-number, name == "compare"), f"{name}: status {process.returncode}: {err[-500:]}")
        self.project.check_aftermath(out if name == "matrix" else "")
        self.project.run(name)
        self.project.check_aftermath()
        return f"{number.name}{' to the group' * is_to_group}: nothing lost or left, then the right answer"

    def fill_disk(self) -> str:
        name = self.rng.choice(list(COMMANDS))
        with self.small_disk() as resize:
            resize(round(2 ** self.rng.uniform(6, 15)))
            process = self.project.start(COMMANDS[name])
            out, err = process.communicate(timeout=HANG_S)
            if process.returncode == 2:
                expect(re.search("is full|No space left", err), f"{name} does not name the full disk: {err[-500:]}")
            else:
                self.project.check_answer(name, process)
            self.project.check_aftermath(out if name == "matrix" else "")
            resize(256 * 1024)
            self.project.run(name)
            self.project.check_aftermath()
        return "named, and the right answer once there is room" if process.returncode == 2 else "the right answer"

    @contextlib.contextmanager
    def small_disk(self) -> Iterator[Callable[[int], object]]:
        """Covers the cache and the store with an empty disk, and gives a function that sets its size in KiB."""
        state, stored = self.project.state, self.project.stored
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "none", state], check=True)
        self.project.stored = 0
        try:
            yield lambda size: subprocess.run(["mount", "-o", f"remount,size={size}k", "none", state], check=True)
        finally:
            subprocess.run(["umount", "--lazy", state], check=True)
            self.project.stored = stored

    def cut_cache(self) -> str:
        name = self.rng.choice(list(COMMANDS))
        self.project.run(name)
        for path in sorted((self.project.state / "cache").rglob("*")):
            if path.is_file() and not path.is_symlink() and self.rng.random() < 0.2:
                os.truncate(path, self.rng.randint(0, path.stat().st_size))
        self.project.run(name)
        self.project.check_aftermath()
        return "the right answer"

    def crowd(self) -> str:
        self.project.forget("cache", "timings.db")
        names = self.rng.sample(list(COMMANDS) * 2, 8)
        with contextlib.ExitStack() as stack:
            processes = [stack.enter_context(self.project.start(COMMANDS[name])) for name in names]
            for name, process in zip(names, processes):
                self.project.check_answer(name, process)
        self.project.check_aftermath()
        return "eight right answers"


FAULTS = {
    "kills": ("Killed at a random moment", Trials.kill, 200),
    "disks": ("A disk of 64 KiB to 32 MiB", Trials.fill_disk, 40),
    "cuts": ("A fifth of the cached files cut short", Trials.cut_cache, 20),
    "crowds": ("Eight at once, on a new store and cache", Trials.crowd, 3),
}


def main() -> None:
    parser = harness.make_parser(__doc__)
    for option, (_, _, count) in FAULTS.items():
        parser.add_argument(f"--{option}", type=int, default=count, metavar="N", help="(%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults (%(default)s)")
    options = parser.parse_args()
    if options.disks:
        enter_mount_namespace()

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    outcomes: collections.Counter[tuple[str, str]] = collections.Counter()
    with harness.workspace() as home:
        trials = Trials(Project(home), random.Random(options.seed))
        for option, (title, trial, _) in FAULTS.items():
            for number in range(getattr(options, option)):
                try:
                    outcomes[title, trial(trials)] += 1
                except Fault as fault:
                    print(f"{option} {number + 1}: {fault}", file=sys.stderr)
                    outcomes[title, "FAILED"] += 1
                    trials.project.forget("cache", "timings.db", "timings.db-journal")
                print(f"{option}: {number + 1}", end="\r", file=sys.stderr)
    print("| Fault | Trials | Outcome |\n|---|---|---|")
    for (title, outcome), count in sorted(outcomes.items()):
        print(f"| {title} | {count} | {outcome} |")
    sys.exit(any(outcome == "FAILED" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
