"""What the benchmarks share: the program under test, scratch folders, writing repositories, and noise."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

CPUS = len(os.sched_getaffinity(0))

# Switches between rest and bursts that sweep the caches.
NEIGHBOUR = """
import os, random, time
block, parent = bytearray(16 << 20), os.getppid()
while os.getppid() == parent:
    time.sleep(random.uniform(0, 0.6))
    end = time.time() + random.uniform(0, 0.6)
    while time.time() < end:
        bytes(block)
"""


def make_parser(description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return int(text)


def perfhunt_path() -> str:
    wanted = os.environ.get("PERFHUNT", str(Path(__file__).resolve().parents[2] / "build/perfhunt"))
    found = shutil.which(wanted)
    if not found:
        sys.exit(f"{wanted} is not there: run make, or set PERFHUNT")
    return os.path.abspath(found)


def read_answer(status: int, output: str, errors: str) -> dict[str, Any]:
    """Parses what perfhunt printed under --json. An error is no verdict, so it ends the benchmark."""
    if status not in (0, 1, 3):
        sys.exit(f"perfhunt failed with status {status}:\n{errors[-2000:]}")
    answer: dict[str, Any] = json.loads(output)
    return answer


def environment(home: Path) -> dict[str, str]:
    """Puts every cache and the store under `home`, and keeps the flags of a calling make from the builds."""
    leaked = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CC", "CFLAGS"}
    return {name: value for name, value in os.environ.items() if name not in leaked} | {
        "CCACHE_DIR": str(home / "ccache"),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PERFHUNT_DB": str(home / "timings.db"),
    }


def ask(arguments: Sequence[str], folder: Path, home: Path) -> tuple[float, dict[str, Any]]:
    """Runs perfhunt in `folder` with the caches of `home`. Returns the seconds that it took, and its answer."""
    started = time.monotonic()
    run = subprocess.run([perfhunt_path(), *arguments, "--json"], cwd=folder, env=environment(home),
                         stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return time.monotonic() - started, read_answer(run.returncode, run.stdout, run.stderr)


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """In Markdown, with the keys as headings."""
    print(f"| {' | '.join(rows[0])} |\n{'|---' * len(rows[0])}|")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


@contextlib.contextmanager
def workspace(keep: Path | None = None) -> Iterator[Path]:
    """An empty folder: `keep`, which stays, or else a temporary one."""
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="perfhunt-bench-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
        return
    if keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        sys.exit(f"{keep} is in use; name a new or empty folder")
    keep.mkdir(parents=True, exist_ok=True)
    yield keep.resolve()


@contextlib.contextmanager
def neighbours(is_noisy: bool) -> Iterator[None]:
    """One noisy process for each CPU, or none."""
    processes = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(CPUS if is_noisy else 0)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def commit_record(mark: int, message: str, parents: Sequence[int], files: Mapping[str, str]) -> str:
    """One commit on main, as git fast-import reads it."""
    lines = [
        f"commit refs/heads/main\nmark :{mark}",
        f"committer Example <dev@example.org> {1_400_000_000 + 3600 * mark} +0000",
        f"data {len(message)}\n{message}",
        *(f"{word} :{parent}" for word, parent in zip(("from", "merge"), parents)),
        *(f"M 644 inline {path}\ndata {len(text.encode())}\n{text}" for path, text in files.items()),
    ]
    return "\n".join(lines) + "\n"


def write_repository(folder: Path, records: Iterable[str], untracked: Mapping[str, str]) -> dict[int, str]:
    """Returns each commit's id by its mark."""
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    marks = folder.resolve() / ".git/marks"
    importer = ["git", "fast-import", "--quiet", "--force", f"--export-marks={marks}"]
    subprocess.run(importer, input="".join(records).encode(), cwd=folder, check=True)
    ids = {int(mark[1:]): commit for mark, commit in (line.split() for line in marks.read_text().splitlines())}
    marks.unlink()
    subprocess.run(["git", "checkout", "-q", "-f", "main"], cwd=folder, check=True)
    for path, text in untracked.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    return ids
