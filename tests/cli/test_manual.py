"""Runs the perfhunt commands in the manual's `sh` blocks, as they stand, in a project that has what they name."""

import re
import shutil
import subprocess
from pathlib import Path

from support import HANG_SECONDS, PERFHUNT, ROOT, Case, Outcome, check, cost, kernel, needs, needs_x86

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
KERNELS = "#include <perfhunt.h>\nint cost(void);\n" + "".join(
    f"PH_KERNEL({name}) {{ PH_LOOP {{ PH_ELAPSED_NS({ns}); }} }}\n"
    for name, ns in [("parse", "cost()"), ("argmin", 300), ("findmin", 100)]
)
PROJECT = {
    "perfhunt.yaml": "suites:\n  main: {kernels: kernels/*.c, sources: src/lexer/*.c}\nmatrix: {cc: gcc}\n",
    "kernels/all.c": KERNELS,
    "kernel.c": kernel(100),
    "src/lexer/cost.c": cost(100),
    "main.c": '#include <stdio.h>\nint cost(void);\nint main(void) { printf("parse: %d ns\\n", cost()); }\n',
    "Makefile": "bench: main.c src/lexer/cost.c\n\t$(CC) $^ -o $@\n\tmkdir -p out/bin && cp mycc out/bin\n",
    "mycc": '#!/bin/sh\nexec gcc "$@"\n',
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(bench google.c)\n",
    "google.c": '#include <stdio.h>\nint main(void) { puts("BM_parse 100 ns 100 ns 1000"); }\n',
    "query.sql": "SELECT kernel FROM timings",
    **{f"builds/{night}/bin/clang": '#!/bin/sh\nexec clang "$@"\n' for night in ("01", "40")},
}


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines() if line.startswith("perfhunt ")]


class Manual(Case):
    def project(self):
        tools = self.scratch / "bin"
        tools.mkdir()
        for name, target in [("perfhunt", PERFHUNT), ("clang-13", "clang"), ("clang-19", "clang")]:
            (tools / name).symlink_to(shutil.which(target))
        self.env["PATH"] = f"{tools}:{self.env['PATH']}"
        (self.scratch / "kernel.c").write_text(kernel(100))
        repo = self.repo()
        repo.commit(PROJECT, tag="v1.0")
        repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
        repo.commit({"src/lexer/cost.c": cost(200)}, tag="3f9c2ab")
        repo.run("matrix", "--rev", "v1.0..HEAD")
        repo.run("matrix", "--db", "nightly.db")
        return repo

    @needs("gcc", "clang", "cmake", "make")
    @needs_x86
    def test_no_command_ends_in_an_error(self):
        repo = self.project()
        commands = dict.fromkeys(command for page in PAGES for command in commands_of(page))
        self.assertGreater(len(commands), 40)
        for command in commands:
            with self.subTest(command):
                folder = self.repo({"a.c": cost(1)}, "new") if command.startswith("perfhunt init") else repo
                # Real clocks are not under test, so there is no need to wait for their verdicts.
                brief = re.sub(r"--budget \d+|(?<=--run \./bench)(?! --pattern)", " --budget 0.3", command)
                done = subprocess.run(
                    brief, shell=True, cwd=folder.path, env=self.env, capture_output=True, text=True, timeout=HANG_SECONDS
                )
                outcome = check(Outcome(done.returncode, done.stdout, done.stderr), None)
                self.assertIn(outcome.status, (0, 1, 3), outcome)

    def test_every_link_leads_somewhere(self):
        for page in [*PAGES, *(ROOT / "examples").glob("**/README.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                with self.subTest(page=str(page), link=f"{path}#{anchor}"):
                    target = Path(page.parent, path) if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings])
