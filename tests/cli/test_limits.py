"""Input past a limit is refused within a cap on memory and CPU time, and input as people save it is read."""

import resource
import subprocess
from pathlib import Path

from support import HANG_SECONDS, PERFHUNT, TIMED_KERNEL, Case, Outcome, check, config, kernel, needs, timed_project

SUITE = "suites: {main: {kernels: bench}}\n"
IS_SANITISED = b"__asan_init" in Path(PERFHUNT).read_bytes()


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    # A sanitiser reserves terabytes of addresses.
    if not IS_SANITISED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def items(form, count):
    return ", ".join(form.format(i) for i in range(count))


class Limits(Case):
    def assert_refused(self, words, files, *arguments):
        folder = self.folder({**timed_project(), **files})
        with self.subTest(words):
            done = subprocess.run(
                [PERFHUNT, *(arguments or ["matrix"])],
                cwd=folder.path,
                env=folder.env,
                preexec_fn=cap,
                capture_output=True,
                text=True,
                timeout=HANG_SECONDS,
                check=False,
            )
            self.assertIn(words, check(Outcome(done.returncode, done.stdout, done.stderr), 2).err)

    def test_the_configuration(self):
        doubling = "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(60))
        targets = f"target: [{items('t{}', 9999)}]"
        for words, text in {
            "256 KiB": "#" * 50_000_000,
            "32 deep": "x-a: " + "[" * 200_000,
            "1000 anchors and aliases": f"x-a: [&a a, {items('*a', 5000)}]",
            "expand the file": f"x-a: [&a0 a{doubling}]",
            "has over 10000 entries": f"suites: {{main: {{kernels: [{items('{}', 30_000)}]}}}}",
            "cc: over 10000 entries": f"{SUITE}matrix: {{cc: '{items('{}', 30_000)}'}}",
            "4096 bytes": f"suites: {{main: {{kernels: '{'*[' * 100_000}'}}}}",
            "32 KiB": f"{SUITE}matrix: {{flags: {'-g ' * 40_000}, {targets}}}",
            "10000 points": f"{SUITE}matrix: {{flags: [{items('-D{}', 9999)}], {targets}}}",
        }.items():
            self.assert_refused(words, {"perfhunt.yaml": text})

    def test_the_command_line(self):
        self.assert_refused("10000 points", {}, "matrix", *(f"--env=V{i // 2}={i % 2}" for i in range(4000)))
        self.assert_refused("32 KiB", {}, "compare", "cc=gcc", "flags=" + "-g " * 40_000)

    def test_sweeps(self):
        sweeps = "".join(f"PH_SWEEP(n{i}, 1, 2, 3, 4);" for i in range(40))
        self.assert_refused("10000 cases", {"bench/work.c": TIMED_KERNEL.replace("PH_LOOP", sweeps + "PH_LOOP")})

    def test_a_filter_that_backtracks_is_not_taken_to_match_nothing(self):
        endless = r"^(\w+\w*)*(?=\d)\W|a"
        self.assert_refused("backtracks", {"bench/work.c": kernel(1, "a" * 50)}, "matrix", "-k", endless)
        command = "--run", f"echo {'a' * 50} 5", "--pattern", r"(?<kernel>\w+) (?<value>\d+)"
        self.assert_refused("backtracks", {}, "matrix", *command, "-k", endless)


class AsPeopleSaveIt(Case):
    def test_windows_files(self):
        for encoding in "utf-8-sig", "utf-16":
            files = {
                "perfhunt.yaml": config().replace("\n", "\r\n").encode(encoding),
                "bench/work.c": TIMED_KERNEL.replace("\n", "\r\n").encode("utf-8-sig"),
            }
            (cell,) = self.folder({**timed_project(100), **files}).cells("--target=native", "--flags=-O2\r\n-g\r")
            self.assertEqual(round(cell["ns"]), 100)

    def check_names_beyond_ascii(self, cc):
        source = kernel(10, "plain") + kernel(20, "voilà_Å").replace("PH_LOOP", "PH_SWEEP(größe, 1); PH_LOOP")
        folder = self.folder({"k.c": source})
        cells = folder.cells("k.c", "--cc", cc, "--target=native")
        self.assertEqual({cell["kernel"]: round(cell["ns"]) for cell in cells}, {"plain": 10, "voilà_Å/größe=1": 20})
        folder.run("compare", "kernel=plain", "kernel=voilà_Å/größe=1", "k.c", "--cc", cc, status=1)

    @needs("gcc")
    def test_names_beyond_ascii_with_gcc(self):
        self.check_names_beyond_ascii("gcc")

    @needs("clang")
    def test_names_beyond_ascii_with_clang(self):
        self.check_names_beyond_ascii("clang")
