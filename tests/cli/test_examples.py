"""The examples of explain: each builds, its results agree, and it gets the answer that its README gives."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import HANG_SECONDS, ROOT, Case, Outcome, check, needs, needs_x86

EXAMPLES = ROOT / "examples"
AXES = [f"max/axes={digits}" for digits in (1, 2, 3, 12, 13, 23, 123)]
# So wide that a comparison ends after its first rounds.
COARSE = ("--threshold", "50", "--budget", "1")


def python_with_numpy():
    for python in (sys.executable, "/usr/bin/python3"):
        if shutil.which(python) and not subprocess.run([python, "-c", "import numpy"], capture_output=True).returncode:
            return Path(python)
    raise unittest.SkipTest("needs NumPy")


class Example(Case):
    name = None

    def setUp(self):
        super().setUp()
        self.example = self.open()

    def open(self):
        shutil.copytree(EXAMPLES / self.name, self.scratch / "folder")
        return self.folder()

    def compare(self, *arguments, status=None):
        """Returns the results by kernel. A side whose results differed would not be `ok`."""
        results = self.example.json("compare", *arguments, *COARSE, status=status)["results"]
        self.assertEqual({result["status"] for result in results}, {"ok"})
        return {result["kernel"]: result for result in results}

    def assert_agree(self, a, b, spoil, status="crashed"):
        """Also that the check can fail: `spoil` is a file, a text in it, and a replacement that gives B `status`."""
        self.compare(a, b)
        path, right, wrong = spoil
        source = (self.example.path / path).read_text()
        self.assertIn(right, source)
        self.example.write({path: source.replace(right, wrong)})
        results = self.example.json("compare", a, b, *COARSE, status=None)["results"]
        self.assertEqual({result["status"] for result in results}, {status})

    def assert_explained(self, *arguments, functions, kinds, also=()):
        """The first function is one of `functions`. Each of `kinds` is found, and no other but those in `also`."""
        answer = self.example.json("explain", *arguments)
        self.assertIn(answer["functions"][0]["name"], functions)
        self.assertEqual({finding["kind"] for finding in answer["findings"]} - set(also), kinds)
        return answer


@needs("clang", "objdump")
@needs_x86
class Argmin(Example):
    name = "argmin"

    def test_findmin_gives_the_same_index(self):
        spoil = ("src/argmin.c", "x[i] < best", "x[i] > best")
        self.assert_agree("kernel=argmin cc=clang", "kernel=findmin cc=clang", spoil)

    def test_the_branch_became_a_select(self):
        points = ("target=x86-64", "target=native", "-k", "argmin", "--cc", "clang")
        if "avx512f" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("needs a CPU with AVX-512")
        if self.compare(*points)["argmin"]["ratio"] < 2:
            self.skipTest("this CPU and clang do not show the slowdown")
        answer = self.assert_explained(*points, functions={"argmin"}, kinds={"branch-to-select"})
        self.assertLess(answer["remedies"][0]["ratio"], 0.67)


@needs("gcc", "objdump")
class Strides(Example):
    name = "strides"
    points = ("kernel=held cc=gcc", "kernel=rebuilt cc=gcc")

    def test_the_sums_agree(self):
        self.assert_agree(*self.points, ("tensor.c", "return at;", "return at / 2;"))

    def test_the_strides_are_allocated(self):
        functions = {"add_rebuilt", "constant_offset", "constant_strides", "vector_new", "vector_free"}
        self.assert_explained(*self.points, functions=functions, kinds={"allocation"})


@needs("gcc", "objdump")
class Inbounds(Example):
    name = "inbounds"
    unchecked, checked, zipped = (f"kernel={kernel} cc=gcc" for kernel in ("unchecked", "checked", "zipped"))

    def test_the_sums_agree(self):
        self.assert_agree(self.unchecked, self.checked, ("add.c", "+ *element(b", "- *element(b"))
        self.assert_agree(self.unchecked, self.zipped, ("add.c", "+ pair.second", "- pair.second"))

    def test_the_checks_keep_the_loop_scalar(self):
        kinds = {"bounds-checks", "lost-vectorisation"}
        self.assert_explained(self.unchecked, self.checked, functions={"add_checked"}, kinds=kinds)

    def test_the_helper_is_called_and_keeps_its_checks(self):
        self.assert_explained(
            self.unchecked,
            self.zipped,
            functions={"zip", "add_zipped"},
            kinds={"lost-inlining", "bounds-checks"},
            also={"lost-vectorisation"},
        )

    @needs("nvcc")
    def test_the_cuda_twin_builds_and_says_when_there_is_no_gpu(self):
        outcome = self.example.run("matrix", "--env", "CUDA_VISIBLE_DEVICES=-1", cwd="cuda", status=2)
        self.assertIn("There is no GPU", outcome.out + outcome.err)


@needs("gcc", "objdump")
class Reductions(Example):
    name = "reductions"
    # No length is a multiple of a vector's.
    small = "env=SHAPE=5x7x37"

    def test_the_maxima_agree_on_every_subset_of_the_axes(self):
        points = (f"suite={suite} cc=gcc {self.small}" for suite in ("reference", "library"))
        self.assert_agree(*points, ("library.c", "best = -INFINITY", "best = 2"))

    def test_the_first_axis_is_reduced_by_a_scalar_loop(self):
        points = ("suite=reference", "suite=library", "-k", "axes=1$", "--cc", "gcc")
        self.assert_explained(*points, functions={"max_over", "box_max"}, kinds={"lost-vectorisation"})

    def test_numpy_pairs_with_every_case(self):
        self.env["PATH"] = f"{python_with_numpy().parent}{os.pathsep}{self.env['PATH']}"
        self.assertCountEqual(self.compare(f"suite=numpy {self.small}", f"suite=library cc=gcc {self.small}"), AXES)

    def test_a_bad_shape_is_refused(self):
        cells = self.example.cells("--suite", "library", "--cc", "gcc", "-k", "=1$", "--env", "SHAPE=5x7", status=2)
        self.assertIn("SHAPE must be three lengths", cells[0]["detail"])


@needs("gcc", "objdump")
class ShiftIndices(Example):
    def open(self):
        command = [sys.executable, EXAMPLES / "shift-indices/history.py", self.scratch / "repo"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=HANG_SECONDS)
        self.fix = check(Outcome(done.returncode, done.stdout, done.stderr), 0).out.strip()
        return self.repo()

    def test_the_trees_agree(self):
        self.assert_agree("v1.0 cc=gcc", "cc=gcc", ("src/shift.c", ">= cutoff", "> cutoff"), status="wrong-result")

    def test_bisect_finds_the_speed_up(self):
        answer = self.example.json("bisect", "v1.0", "HEAD", "--faster", "--cc", "gcc")
        self.assertEqual([culprit["commit"] for culprit in answer["culprits"]], [self.fix])

    @needs("make")
    def test_the_step_of_the_build_writes_the_same_header_before_and_after(self):
        headers = []
        for revision in (f"{self.fix}^", self.fix):
            self.example.git("checkout", "-q", revision)
            subprocess.run(["make", "-s", "-B"], cwd=self.example.path, env=self.env, timeout=HANG_SECONDS, check=True)
            headers.append((self.example.path / "out/type_hash.h").read_text())
        self.assertRegex(headers[0], "#define TYPE_HASH 0x")
        self.assertEqual(*headers)

    def test_the_growth_is_explained(self):
        points = (self.fix, f"{self.fix}^", "--cc", "gcc")
        self.assert_explained(*points, functions={"has_free_variable"}, kinds={"growth"})
