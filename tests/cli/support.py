"""What the command-line tests share: scratch folders, git repositories and a way to run perfhunt.

    class Example(Case):
        def test_a_slower_commit(self):
            repo = self.repo()
            repo.commit(timed_project(100), tag="v1")
            repo.commit({"src/cost.c": cost(200)})
            answer = repo.json("compare", "v1", "HEAD", status=1)
            self.assertEqual(answer["results"][0]["verdict"], "slower")
"""

import json
import os
import platform
import re
import shutil
import sqlite3
import subprocess
import tempfile
import textwrap
import unittest
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PERFHUNT = str(Path(os.environ.get("PERFHUNT", ROOT / "build/perfhunt")).resolve())
CC = "gcc" if shutil.which("gcc") else "clang"
HANG_SECONDS = 120
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|runtime error: |-(CRITICAL|WARNING) \*\*")

# A kernel whose time is whatever cost() returns, so that no test of it depends on the machine.
TIMED_KERNEL = """\
#include <perfhunt.h>
int cost(void);
PH_KERNEL(work) { PH_LOOP { PH_ELAPSED_NS(cost()); } }
"""


def cost(ns):
    """The source of a cost() that returns the C expression `ns`."""
    return f"int cost(void) {{ return {ns}; }}\n"


def kernel(ns, name="work", head=""):
    """A whole kernel file whose time is the C expression `ns`; `head` goes before the kernel."""
    return f"#include <perfhunt.h>\n{head}\nPH_KERNEL({name}) {{ PH_LOOP {{ PH_ELAPSED_NS({ns}); }} }}\n"


def config(**keys):
    """A perfhunt.yaml with one compiler and one suite, `main`. Each key is added to the suite, or replaces its own."""
    suite = {"kernels": "bench/*", "sources": "src/*.c", **keys}
    lines = "".join(f"    {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in suite.items())
    return f"suites:\n  main:\n{lines}matrix:\n  cc: {CC}\n"


def timed_project(ns=100, **keys):
    """The files of a project whose one kernel, `work`, takes `ns`, as src/cost.c says."""
    return {"perfhunt.yaml": config(**keys), "bench/work.c": TIMED_KERNEL, "src/cost.c": cost(ns)}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


needs_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 CPU")
needs_two_cpus = unittest.skipUnless(len(os.sched_getaffinity(0)) >= 2, "needs two CPUs")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def __str__(self):
        return f"exit status {self.status}\n--- stdout\n{self.out}--- stderr\n{self.err}"


def check(outcome, status):
    """Fails on a sanitizer's report, and on any exit status but `status` (None allows all)."""
    if SANITIZER_REPORT.search(outcome.err):
        raise AssertionError(f"a sanitizer or GLib complained: {outcome}")
    if status is not None and outcome.status != status:
        raise AssertionError(f"expected exit status {status}, got {outcome}")
    return outcome


class Folder:
    """A folder to write files and run perfhunt in."""

    def __init__(self, path, env):
        self.path = Path(path)
        self.env = env
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Writes {name: text or bytes}. Text is dedented, and made executable if it starts with #!. None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)
        return self

    def run(self, *arguments, status=0, env=None, cwd=".", stdin=""):
        """Runs perfhunt, and checks the outcome as `check` does."""
        done = subprocess.run(
            [PERFHUNT, *map(str, arguments)],
            cwd=self.path / cwd,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
            check=False,
        )
        return check(Outcome(done.returncode, done.stdout, done.stderr), status)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def cells(self, *arguments, **options):
        return self.json("matrix", *arguments, **options)["cells"]

    @property
    def store(self):
        return Path(self.env["XDG_DATA_HOME"]) / "perfhunt/timings.db"

    def rows(self, query):
        """Reads the store without perfhunt."""
        with closing(sqlite3.connect(f"{self.store.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()


class Repo(Folder):
    """A git repository on the branch `main`, whose commits are a minute apart."""

    def __init__(self, path, env):
        super().__init__(path, env)
        self.clock = 1_700_000_000
        if not (self.path / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        self.clock += 60 if arguments[0] in ("commit", "merge", "revert") else 0
        date = f"{self.clock} +0000"
        env = {**self.env, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        done = subprocess.run(
            ["git", *map(str, arguments)], cwd=self.path, env=env, capture_output=True, encoding="utf-8", check=False
        )
        if done.returncode:
            raise AssertionError(f"git {arguments} failed: {done.stdout}{done.stderr}")
        return done.stdout.strip()

    def commit(self, files=None, message="Change something", tag=None):
        """Writes the files, commits the whole work tree and returns the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    @property
    def store(self):
        return self.path / self.git("rev-parse", "--git-common-dir") / "perfhunt/timings.db"


class Case(unittest.TestCase):
    """Gives each test a scratch folder, a home and a store of its own.

    All tests share one build cache, which saves compiling the runtime each time, unless the class sets `own_cache`."""

    own_cache = False
    shared_cache = tempfile.TemporaryDirectory(prefix="perfhunt-cache-")
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="perfhunt-test-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name).resolve()
        cache_home = self.scratch / "cache" if self.own_cache else Path(self.shared_cache.name)
        self.cache = cache_home / "perfhunt"
        self.env = {
            **{name: value for name, value in os.environ.items() if name == "PATH" or name.endswith("SAN_OPTIONS")},
            "HOME": str(self.scratch),
            "LC_ALL": "C.UTF-8",
            "XDG_CACHE_HOME": str(cache_home),
            "XDG_DATA_HOME": str(self.scratch / "data"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Ada",
            "GIT_AUTHOR_EMAIL": "ada@example.com",
            "GIT_COMMITTER_NAME": "Ada",
            "GIT_COMMITTER_EMAIL": "ada@example.com",
        }

    def folder(self, files=None, name="folder"):
        """A folder outside any repository."""
        return Folder(self.scratch / name, self.env).write(files or {})

    def repo(self, files=None, name="repo"):
        """A repository, with `files` as its first commit if there are any."""
        repo = Repo(self.scratch / name, self.env)
        if files:
            repo.commit(files, "Start")
        return repo
