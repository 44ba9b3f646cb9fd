"""Readers with real harnesses, and the examples that use them. tests/unit has the forms of their output."""

import os
import shutil
import subprocess
import sys
import unittest

from support import PERFHUNT, ROOT, Case, Outcome, check, needs, needs_x86

BRIEF = ("--budget", "0.2")
GOOGLE_SUITE = """\
#include <benchmark/benchmark.h>
#include <unistd.h>

static void fixed(benchmark::State &state, double seconds)
{
    for (auto _ : state)
        state.SetIterationTime(seconds);
}
static void nap(benchmark::State &state)
{
    for (auto _ : state)
        usleep(20000);
}
static void broken(benchmark::State &state) { state.SkipWithError("no input"); }

int main(int argc, char **argv)
{
    benchmark::RegisterBenchmark("f<int*>(a|b)", fixed, 0.001)->UseManualTime();
    benchmark::RegisterBenchmark("g", fixed, 0.000123456)->UseManualTime()->Repetitions(2);
    benchmark::RegisterBenchmark("nap", nap)->Iterations(2);
    benchmark::RegisterBenchmark("broken", broken);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
"""


def has_google_benchmark():
    if not shutil.which("g++"):
        return False
    probe = ["g++", "-x", "c++", "-M", "-include", "benchmark/benchmark.h", os.devnull]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


needs_google_benchmark = unittest.skipUnless(has_google_benchmark(), "needs g++ and Google Benchmark")


def by_kernel(cells):
    return {cell["kernel"]: cell for cell in cells}


class Harnesses(Case):
    @needs_google_benchmark
    def test_google_benchmark_is_read_exactly_and_an_error_is_no_time(self):
        folder = self.folder({"bench.cc": GOOGLE_SUITE})
        build = "g++ bench.cc -o bench -lbenchmark -pthread"
        cells = by_kernel(folder.cells("--build", build, "--run", "./bench", "--read", "google-benchmark", *BRIEF))
        self.assertAlmostEqual(cells["f<int*>(a|b)/manual_time"]["ns"], 1_000_000, delta=0.5)
        self.assertAlmostEqual(cells["g/repeats:2/manual_time"]["ns"], 123_456, delta=0.5)
        self.assertGreater(cells["nap/iterations:2"]["ns"], 10_000_000)
        self.assertNotEqual(cells["broken"]["status"], "ok")
        self.assertIsNone(cells["broken"].get("ns"))

    @needs("hyperfine")
    def test_hyperfine(self):
        run = "hyperfine -N --runs 1 -n nap 'sleep 0.01'"
        (cell,) = self.folder().cells("--run", run, "--read", "hyperfine", *BRIEF)
        self.assertEqual(cell["kernel"], "nap")
        self.assertGreaterEqual(cell["ns"], 10_000_000)

    def test_timeit_takes_its_name_from_the_suite(self):
        run = f"{sys.executable} -m timeit -n 1 -r 1 -s 'import time' 'time.sleep(0.01)'"
        folder = self.folder({"perfhunt.yaml": f"suites:\n  py:\n    run: {run}\n    read: timeit\n    names: nap\n"})
        (cell,) = folder.cells(*BRIEF)
        self.assertEqual(cell["kernel"], "nap")
        self.assertGreaterEqual(cell["ns"], 10_000_000)

    def test_a_lower_rate_is_slower(self):
        repo = self.repo({"rate": "copy: 1,000 MB/s\n"})
        repo.commit({"rate": "copy: 500 MB/s\n"})
        pattern = r"(?<kernel>\w+): (?<value>[\d,]+) (?<unit>\S+)"
        (result,) = repo.json("compare", "HEAD^", "HEAD", "--run", "cat rate", "--pattern", pattern, status=1)["results"]
        self.assertEqual(result["verdict"], "slower")
        self.assertAlmostEqual(result["ratio"], 2)

    def test_no_result_shows_the_output(self):
        outcome = self.folder().run("matrix", "--run", "echo usage: bench FILE", "--read", "go", status=2)
        self.assertIn("there is no go result", outcome.out + outcome.err)
        self.assertIn("It starts: usage: bench FILE", outcome.out + outcome.err)


class Examples(Case):
    @needs("cmake", "make")
    @needs_google_benchmark
    def test_cmake_gbench(self):
        env = {**self.env, "PERFHUNT": PERFHUNT}
        done = subprocess.run([ROOT / "examples/cmake-gbench/demo"], env=env, capture_output=True, text=True, check=False)
        outcome = check(Outcome(done.returncode, done.stdout, done.stderr), 0)
        self.assertIn("BM_distinct_words/2000", outcome.out)
        self.assertIn("bisect named the planted commit", outcome.out)

    @needs("julia")
    @needs_x86
    def test_julia_argmin(self):
        folder = self.folder({path.name: path.read_bytes() for path in (ROOT / "examples/julia-argmin").iterdir()})
        cells = folder.cells(*BRIEF)
        self.assertCountEqual(
            [(cell["kernel"], cell["target"], cell["status"]) for cell in cells],
            [(k, t, "ok") for k in ("argmin", "findmin", "argmin_noinline") for t in ("x86-64", "native")],
        )
