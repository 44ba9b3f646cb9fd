"""Command suites: the project's own build and run."""

import shutil
import time

from running import is_running
from support import CC, Case, cost, needs, needs_x86

PATTERN = r"(?<kernel>\w+): (?<value>[\d.]+) (?<unit>\w+)"
READ = ("--pattern", PATTERN)
MAKE = ("--build", "make -s", "--run", "./bench", *READ)

# Prints whatever cost() returns, so that no test of it depends on the machine.
BENCH = '#include <stdio.h>\nint cost(void);\nint main(void) { printf("work: %d ns\\n", cost()); }\n'
MAKEFILE = b"CFLAGS = -O1\nbench: bench.o cost.o\n\t$(CC) -o $@ $^\n"


def made(ns=100, **files):
    return {"Makefile": MAKEFILE, "bench.c": BENCH, "cost.c": cost(ns), ".gitignore": "*.o\nbench\n", **files}


def script(body):
    return f"#!/bin/sh\n{body}\n"


def history(repo, change, count=8, guilty=5):
    """Commits `change(number, is_slow)` for each number, and returns the first slow commit."""
    repo.git("tag", "v1")
    return [repo.commit(change(number, number >= guilty)) for number in range(count)][guilty]


def in_source(number, is_slow):
    return {"cost.c": f"int edit = {number};\n{cost(200 if is_slow else 100)}"}


class Commands(Case):
    def assert_culprit(self, answer, commit, ratio=2):
        self.assertEqual([each.get("commit") for each in answer["culprits"]], [commit], answer)
        self.assertAlmostEqual(answer["culprits"][0]["ratio"], ratio, delta=0.01)


@needs("make")
class Builds(Commands):
    def test_a_bisect_leaves_the_work_tree_alone_and_its_builds_are_kept(self):
        repo = self.repo(made())
        guilty = history(repo, in_source)
        self.assert_culprit(repo.json("bisect", "v1", "HEAD", *MAKE), guilty)
        self.assertEqual(repo.git("status", "--porcelain", "--ignored"), "")
        self.assertEqual(repo.json("bisect", f"{guilty}~", guilty, *MAKE)["builds"], 0)

    def test_probes_compile_only_what_changed(self):
        log = self.scratch / "log"
        repo = self.repo(made(Makefile=MAKEFILE + f"bench.o: bench.c\n\techo >>{log}; $(CC) -c $<\n".encode()))
        guilty = history(repo, in_source, 32, 20)
        answer = repo.json("bisect", "v1", "HEAD", *MAKE)
        self.assert_culprit(answer, guilty)
        self.assertLessEqual(len(log.read_text()), answer["builds"] - 4)

    def test_a_missing_dependency_rule_does_not_move_the_blame(self):
        repo = self.repo(made(**{"cost.c": f'#include "n.h"\n{cost("N")}', "n.h": "#define N 100\n"}))

        def change(number, is_slow):
            edit = {"cost.c": f'#include "n.h"\nint edit = {number};\n{cost("N")}'} if number % 4 == 3 else {}
            return {"n.h": f"#define N {200 if is_slow else 100} /* {number} */\n", **edit}

        guilty = history(repo, change, 16)
        self.assert_culprit(repo.json("bisect", "v1", "HEAD", *MAKE), guilty)

    def test_flags_changed_in_the_makefile_are_found_though_make_would_not_rebuild(self):
        repo = self.repo(made("N", Makefile=MAKEFILE + b"CFLAGS += -DN=100\n"))
        guilty = history(repo, lambda number, is_slow: {
            "Makefile": MAKEFILE + f"CFLAGS += -DN={200 if is_slow else 100}\n".encode(),
            "bench.c": f"int edit = {number};\n{BENCH}",
        }, 16)
        self.assert_culprit(repo.json("bisect", "v1", "HEAD", *MAKE), guilty)

    def test_an_archive_member_that_comes_into_use_is_compiled_afresh(self):
        makefile = b"bench: bench.o lib.a\n\t$(CC) -o $@ $^\nlib.a: cost.o late.o\n\tar rcs $@ $^\n"
        repo = self.repo(made(Makefile=makefile, **{"late.c": "int late(void) { return 100; }\n"}))
        repo.commit({"late.c": "int late(void) { return 300; }\n", "cost.c": f"int late(void);\n{cost('late()')}"})
        self.assertAlmostEqual(repo.json("compare", "HEAD~", "HEAD", *MAKE, status=1)["results"][0]["ratio"], 3)

    def test_each_build_loads_its_own_library_through_an_absolute_rpath(self):
        build = "cc -shared -fPIC cost.c -o libcost.so && cc bench.c -L. -lcost -Wl,-rpath,$PWD -o bench"
        repo = self.repo(made())
        guilty = history(repo, in_source)
        self.assert_culprit(repo.json("bisect", "v1", "HEAD", "--build", build, "--run", "./bench", *READ), guilty)

    def test_commits_that_do_not_build_make_a_range(self):
        repo = self.repo(made())
        broken = repo.commit({"cost.c": "int cost("})
        first = repo.commit({"cost.c": cost(200)})
        answer = repo.json("bisect", "HEAD~2", "HEAD", *MAKE)
        self.assertEqual((answer["verdict"], answer["culprits"][0]["commits"]), ("range", [broken, first]))

    def test_uncommitted_changes_are_built_in_a_copy(self):
        repo = self.repo(made()).write({"cost.c": cost(300)})
        self.assertAlmostEqual(repo.json("compare", "HEAD", "", *MAKE, status=1)["results"][0]["ratio"], 3)
        self.assertFalse((repo.path / "bench").exists())

    def test_a_benchmark_that_old_revisions_lack_is_lent(self):
        repo = self.repo({"cost.c": cost(100)})
        guilty = history(repo, in_source, 3, 1)
        repo.write({"new/main.c": BENCH})
        words = ("bisect", "v1", "HEAD", "--build", "cc new/main.c cost.c -o bench", *MAKE[2:])
        self.assertIn("has a new/main.c, which `overlay` or --overlay", repo.run(*words, status=2).err)
        self.assert_culprit(repo.json(*words, "--overlay", "new/main.c"), guilty)
        self.assertIn("--overlay new", repo.run(*words, "--overlay", "new").out)
        self.assertIn("--overlay old: No such", repo.run(*words, "--overlay", "old", status=2).err)

    def test_a_missing_submodule_is_blamed_only_for_what_is_missing(self):
        repo = self.repo(made())
        for path in ("third/a", "third/b"):
            repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{path}")
        repo.git("commit", "-qm", "Add submodules")
        for build, is_blamed in (("cc third/b/x.c", True), ("cc bench.c", False)):
            detail = repo.cells("--rev", "HEAD", "--build", build, *MAKE[2:], status=2)[0]["detail"]
            self.assertEqual(("submodule third/b" in detail, "submodule" in detail), (is_blamed, is_blamed), detail)

    def test_deep_finds_the_file(self):
        repo = self.repo(made())
        repo.commit({"cost.c": cost(200), "bench.c": f"int edit;\n{BENCH}"})
        patch = repo.json("bisect", "HEAD~", "HEAD", "--deep", *MAKE)["culprits"][0]["patch"]
        self.assertIn("cost.c", patch)
        self.assertNotIn("bench.c", patch)

    @needs("cmake")
    def test_cmake_gets_the_variant_after_its_own_flags(self):
        lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(bench bench.c cost.c)\n"
        folder = self.repo(made(**{"CMakeLists.txt": lists, "cost.c": BY_LEVEL}))
        build = "cmake -B out -DCMAKE_BUILD_TYPE=Release && cmake --build out"
        [cell] = folder.cells("--build", build, "--run", "out/bench", *READ, "--flags=-Os")
        self.assertAlmostEqual(cell["ns"], 200)
        self.assertEqual(cell["compiler_flags"], "-O3 -DNDEBUG -Os")


BY_LEVEL = f"#ifdef __OPTIMIZE_SIZE__\n{cost(200)}#else\n{cost(100)}#endif\n"


@needs("make")
class Variants(Commands):
    def test_nothing_is_exported_unasked(self):
        check = 'test -z "$CC$CXX$CFLAGS$PERFHUNT_TARGET"'
        [cell] = self.repo(made()).cells("--build", check, "--run", f"{check}; echo work: 1 ns", *READ)
        self.assertEqual(cell["status"], "ok")

    def test_the_flags_that_the_compiler_got_are_stored(self):
        repo = self.repo(made(**{"cost.c": BY_LEVEL}))
        cells = repo.cells(*MAKE, "--flags=-O2", "--flags=-Os")
        self.assertEqual([round(cell["ns"]) for cell in cells], [100, 200])
        self.assertEqual(repo.rows("SELECT flags, compiler_flags FROM timings ORDER BY 1"),
                         [("-O2", "-O1 -O2"), ("-Os", "-O1 -Os")])

    def test_a_flag_is_bisected(self):
        repo = self.repo(made(**{"cost.c": f"#ifndef N\n#define N 100\n#endif\n{cost('N')}"}))
        answer = repo.json("bisect", "flags=-O2", "flags=-O2 -DA -DN=200 -DB", *MAKE)
        self.assertEqual(answer["culprits"][0]["flags"], ["-DN=200"])

    def test_a_compiler_is_bisected(self):
        repo = self.repo(made("N"))
        tools = self.folder({f"cc{i}": script(f'exec {CC} -DN={100 if i < 2 else 200} "$@"') for i in range(4)}).path
        names = [str(tools / f"cc{i}") for i in range(4)]
        answer = repo.json("bisect", f"cc={names[0]}", f"cc={names[3]}", "--cc", ",".join(names), *MAKE)
        self.assertEqual(answer["culprits"][0]["cc"], names[2])

    @needs_x86
    def test_a_cpu_feature_is_bisected(self):
        repo = self.repo(made(**{"cost.c": f"#ifdef __POPCNT__\n{cost(200)}#else\n{cost(100)}#endif\n"}))
        answer = repo.json("bisect", "target=x86-64", "target=x86-64-v2", *MAKE)
        self.assertIn(answer["culprits"][0]["flags"], (["-mpopcnt"], ["-msse4.2"], ["-msse4"]))

    def test_an_ignored_variant_is_not_the_same(self):
        repo = self.repo(made(Makefile=MAKEFILE + f"CC = {CC}\n".encode()))
        for command in ("compare", "bisect"):
            outcome = repo.run(command, "flags=-O0", "flags=-O2", *MAKE, status=None)
            self.assertIn(outcome.status, (2, 3))
            self.assertIn("the variant was ignored", outcome.out + outcome.err)

    def test_a_variant_that_misses_part_of_the_program_is_refused(self):
        repo = self.repo(made(**{"lib/bench.c": cost(100)}))
        for build, stray in (
            (f"{CC} -c cost.c && ar rcs lib.a cost.o && $CC bench.c lib.a -o bench", "cost.c"),
            (f"{CC} -c cost.c && $CC -s bench.c cost.o -o bench", "cost.c"),
            (f"{CC} -shared -fPIC cost.c -o c.so && $CC bench.c ./c.so -o bench", "cost.c"),
            (f"$CC -c cost.c && {CC} bench.c cost.o -o bench", "bench.c"),
            (f"{CC} -c lib/bench.c -o lib.o && $CC bench.c lib.o -o bench", "bench.c"),
        ):
            for _ in ("built", "cached"):
                [cell] = repo.cells("--build", build, *MAKE[2:], "--flags=-O2", status=2)
                self.assertIn(f"ignored in part: {stray}", cell["detail"], build)

    def test_a_generator_may_have_another_compiler(self):
        repo = self.repo(made(**{"gen.c": '#include <stdio.h>\nint main(void) { puts("int generated;"); }\n'}))
        for strip in ("", "-s"):
            build = f"{CC} -c gen.c && {CC} gen.o -o gen && ./gen >g.c && $CC {strip} bench.c cost.c g.c -o bench"
            self.assertEqual(repo.cells("--build", build, *MAKE[2:], "--flags=-O2")[0]["status"], "ok")

    def test_a_build_may_name_data_in_the_work_tree_but_no_code(self):
        repo = self.repo(made(**{"inc/a.h": "", "data/in.txt": "1", "lib.a": "!<arch>\n"}))
        top = repo.path
        for build in (f"cc bench.c {top}/lib.a", f"cc -I{top}/inc bench.c", f"cc -isystem {top}/inc bench.c",
                      f"make CFLAGS='-O2 -I{top} -g'", f"make -C{top}", f"cmake -S {top}", f"cmake {top}",
                      f"cc {top}/*.c", "cc -Wl,-rpath,$TOP/.", f"make -f {top}/Makefile"):
            outcome = repo.run("matrix", "--build", build, *MAKE[2:], env={"TOP": str(top)}, status=2)
            self.assertIn("in your work tree and not", outcome.err, build)
        build = f"cp {top}/data/in.txt . && ls {top}/data && make CFLAGS=-I$PWD/inc"
        self.assertEqual(repo.cells("--build", build, *MAKE[2:])[0]["status"], "ok")

    def test_a_target_reaches_an_interpreter(self):
        repo = self.repo({"bench": script('echo "work: ${#PERFHUNT_TARGET}00 ns"')})
        answer = repo.json("compare", "target=ab", "target=abcd", "--run", "./bench", *READ, status=1)
        self.assertAlmostEqual(answer["results"][0]["ratio"], 2)

    def test_suites_and_environments_are_points(self):
        suite = ("  {}:\n    run: echo $(({} * ${{SCALE:-1}})) ns\n"
                 "    pattern: '(?<value>\\d+) (?<unit>ns)'\n    names: fft\n")
        folder = self.folder({"perfhunt.yaml": "suites:\n" + suite.format("numpy", 100) + suite.format("jax", 300)})
        [result] = folder.json("compare", "suite=numpy", "suite=jax", status=1)["results"]
        self.assertEqual((result["kernel"], round(result["ratio"])), ("fft", 3))
        [result] = folder.json("compare", "env=SCALE=1", "env=SCALE=2", "--suite", "jax", status=1)["results"]
        self.assertAlmostEqual(result["ratio"], 2)

    def test_a_program_in_the_work_tree_is_refused(self):
        repo = self.repo(made())
        repo.commit({"cost.c": cost(200)})
        repo.write({"bench": script("echo work: 1 ns")})
        for run, env in ((f"{repo.path}/bench", {}), ("bench", {"PATH": f"{repo.path}:{self.env['PATH']}"})):
            outcome = repo.run("compare", "HEAD~", "HEAD", "--build", "make", "--run", run, env=env, status=2)
            self.assertIn("in your work tree", outcome.err)

    def test_a_program_that_only_the_work_tree_has_is_named(self):
        repo = self.repo(made()).write({"bench": script("true")})
        self.assertIn("in your work tree but not",
                      repo.cells("--rev", "HEAD", "--run", "./bench", status=2)[0]["detail"])


@needs("make")
class Placement(Commands):
    # Slow wherever cost() does not start its page, which no padding of up to a cache line cures.
    PLACED = "int cost(void) { return ((unsigned long)cost & 4095) < 1024 ? 100 : 130; }\n"
    # Slow at one offset in four.
    ALIGNED = "int cost(void) { return (unsigned long)cost & 48 ? 100 : 130; }\n"
    DIRECT = ("--build", "cc -O2 bench.c cost.c -o bench", "--run", "./bench", *READ)

    @staticmethod
    def after(size, text):
        return {"cost.c": text, "bench.c": f'{BENCH}__asm__(".text; unused: .zero {size}; ret");\n'}

    @needs_x86
    def test_code_that_has_only_moved_is_no_culprit(self):
        repo = self.repo(made(**self.after(16, self.PLACED)))
        history(repo, lambda number, is_slow: {**self.after(2048 if is_slow else 16, self.PLACED), "n": str(number)})
        outcome = repo.run("compare", "v1", "HEAD", *self.DIRECT)
        self.assertRegex(outcome.out, "(?s)slower as linked.*placement")
        self.assertEqual(repo.json("bisect", "v1", "HEAD", *self.DIRECT, status=1)["verdict"], "none")

    @needs_x86
    def test_a_move_is_told_from_a_real_change_beside_it(self):
        repo = self.repo(made(**self.after(16, self.PLACED)))
        moved = repo.commit(self.after(2048, self.PLACED))
        guilty = repo.commit({"cost.c": self.PLACED.replace("130", "260")})
        answer = repo.json("bisect", "HEAD~2", "HEAD", *self.DIRECT)
        self.assert_culprit(answer, guilty)
        self.assertRegex(" ".join(answer["notes"]), f"{moved[:7]}.*placement")

    @needs_x86
    def test_layouts_are_drawn_with_objects_or_without(self):
        repo = self.repo(made(Makefile=MAKEFILE + b"CFLAGS = -O2\n"))
        for size in (15, 31, 47, 63):
            repo.commit(self.after(size, f"int edit = {size};\n{self.ALIGNED}"))
        for commands in (MAKE, self.DIRECT):
            for other in ("HEAD~1", "HEAD~2", "HEAD~3"):
                self.assertAlmostEqual(repo.json("compare", other, "HEAD", *commands)["results"][0]["ratio"], 1)


class Processes(Commands):
    def test_a_process_is_timed_whole(self):
        repo = self.repo({"bench": script("sleep 0.005")})
        repo.commit({"bench": script("sleep 0.06")})
        [result] = repo.json("compare", "HEAD~", "HEAD", "--run", "./bench", status=1)["results"]
        self.assertGreater(result["b"]["ns"], 60e6)
        self.assertLess(result["b"]["cpu_ns"], result["b"]["ns"])
        self.assertGreater(result["b"]["peak_bytes"], 0)

    def test_a_harness_is_read_unasked(self):
        repo = self.repo({"bench": script("echo 'BM_sort/8  100 ns  100 ns  1000'")})
        repo.commit({"bench": script("echo 'BM_sort/8  500 ns  500 ns  1000'")})
        outcome = repo.run("compare", "HEAD~", "HEAD", "--run", "./bench", status=1)
        self.assertRegex(outcome.out, "BM_sort/8 .* 5.00x")
        self.assertIn("--read google-benchmark", outcome.err)
        self.assertEqual(repo.cells("--run", "./bench", "--metric=allocations", status=2)[0]["status"], "unsupported")
        self.assertEqual(repo.cells("--run", "./bench", "--read", "none")[0]["kernel"], "run")
        repo.write({"perfhunt.yaml": "suites:\n  own: {run: ./bench, read: none}\n"})
        self.assertEqual(repo.cells()[0]["kernel"], "run")

    def test_a_time_in_the_output_is_no_harness(self):
        run = r"printf 'sum: 12 ms\n3.5 s\n12.345 ms\ntook 1.2 ms (3 rounds)\n| a | 1 |\nMean: 3\n'"
        self.assertEqual(self.folder().cells("--run", run)[0]["status"], "ok")

    def test_no_shell_stands_before_a_plain_command(self):
        folder = self.repo({"bench": script(f"cat /proc/$PPID/comm >>{self.scratch}/parents")})
        folder.cells("--run", "./bench 'an argument'")
        self.assertNotIn("sh", (self.scratch / "parents").read_text().split())

    def test_the_environment_arrives_and_is_in_no_command_line(self):
        log = self.scratch / "log"
        self.folder().cells("--run", f"echo $TOKEN >>{log}; cat /proc/$PPID/cmdline >>{log}", env={"TOKEN": "hush"})
        self.assertTrue(log.read_text().startswith("hush\n"))
        self.assertNotIn("=hush", log.read_text())

    def test_rounds_are_interleaved_and_shuffled(self):
        log = self.scratch / "log"
        self.folder().json("compare", "env=X=a", "env=X=b", "--run", f"printf $X >>{log}; echo work: 1 ns", *READ,
                           "--seed", "1")
        text = log.read_text()
        self.assertEqual({text[i:i + 2] for i in range(0, len(text), 2)}, {"ab", "ba"})

    def test_a_harness_that_cannot_choose_runs_once_for_all_its_kernels(self):
        log = self.scratch / "log"
        cells = self.folder().cells("--run", f"echo >>{log}; printf 'k%d: 1 ns\\n' 1 2 3 4 5", *READ)
        self.assertEqual(len(cells), 5)
        self.assertEqual(len(log.read_text()), 1 + cells[0]["rounds"])

    def test_google_benchmark_runs_only_what_is_asked_for(self):
        log = self.scratch / "log"
        run = f'echo "$BENCHMARK_FILTER" >>{log}; echo "BM_sort/8    100 ns    100 ns    1000"'
        self.folder().cells("--run", run, "--read", "google-benchmark", "-k", "sort|find")
        self.assertEqual(set(log.read_text().split("\n")), {"sort|find", "^BM_sort/8$", ""})

    def test_a_filter_that_google_benchmark_matches_nothing_with_is_no_crash(self):
        none = script("echo Failed to match any benchmarks against regex: sort >&2")
        repo = self.repo({"bench": script('echo "BM_sort/8  100 ns  100 ns  1000"')})
        repo.commit({"bench": none})
        words = ("--run", "./bench", "--read", "google-benchmark", "-k", "sort")
        self.assertIn("no kernel matches -k 'sort'", repo.run("matrix", *words, status=2).err)
        outcome = repo.run("compare", "HEAD~", "HEAD", *words, status=None)
        self.assertNotIn("crashed", outcome.out + outcome.err)

    def test_failures_are_outcomes_and_are_stored(self):
        folder = self.repo({"README": ""})
        for options, status, detail in (
            (("--run", "echo it broke >&2; exit 3"), "crashed", "status 3: it broke"),
            (("--run", "no-such-program"), "crashed", "not found"),
            (("--build", "cp /bin/true made", "--run", "made"), "crashed", "write ./made"),
            (("--run", "echo hello there", *READ), "crashed", "It starts: hello there"),
            (("--run", "sleep 100", "--timeout", "0.2"), "timed-out", "still running"),
            (("--run", "yes", "--timeout", "0.3", *READ), "timed-out", "still running"),
            (("--build", "echo 'x.c:1: error: no' >&2; false", "--run", "true"), "build-failed", "error: no"),
            (("--build", "sleep 100", "--run", "true", "--timeout", "0.2"), "build-failed", "did nothing"),
        ):
            with self.subTest(options):
                [cell] = folder.cells(*options, status=2)
                self.assertEqual(cell["status"], status)
                self.assertIn(detail, cell["detail"])
                self.assertEqual(folder.rows("SELECT status FROM timings ORDER BY timing_id")[-1], (status,))

    @needs("setsid")
    def test_children_do_not_outlive_a_run(self):
        pids = self.scratch / "pids"
        started = time.monotonic()
        [cell] = self.folder().cells("--run", f"setsid sleep 100 & echo $! >>{pids}; echo work: 1 ns", *READ)
        self.assertEqual(cell["status"], "ok")
        self.assertLess(time.monotonic() - started, 100)
        self.assertFalse([pid for pid in pids.read_text().split() if is_running(int(pid))])

    def test_one_stall_is_no_time_out(self):
        run = f"mkdir {self.scratch}/once 2>/dev/null && sleep 100; echo work: 1 ns"
        self.assertEqual(self.folder().cells("--run", run, *READ, "--timeout", "1")[0]["status"], "ok")

    def test_a_hang_is_bisected(self):
        repo = self.repo({"bench": script("true")})
        guilty = history(repo, lambda number, is_slow: {"bench": script(f"sleep {100 * is_slow} # {number}")}, 4, 2)
        answer = repo.json("bisect", "v1", "HEAD", "--run", "./bench", "--timeout", "1")
        self.assertEqual(answer["culprits"][0]["commit"], guilty)


@needs("make")
class Metrics(Commands):
    def check(self, metric, fast, slow, *commands):
        repo = self.repo(made(**{"cost.c": fast}))
        guilty = history(repo, lambda number, is_slow: {"cost.c": f"{slow if is_slow else fast}// {number}\n"}, 4, 2)
        answer = repo.json("bisect", "v1", "HEAD", "--metric", metric, *(commands or MAKE[:4]))
        self.assertEqual([culprit["commit"] for culprit in answer["culprits"]], [guilty])

    def test_memory(self):
        fill = "char block[32 << 20];\nint cost(void) {{ __builtin_memset(block, 1, {} << 20); return 1; }}\n"
        self.check("memory", fill.format(8), fill.format(32))

    def test_allocations(self):
        loop = "void *volatile p;\nint cost(void) {{ for (int i = {}; i--;) p = __builtin_malloc(8); return 1; }}\n"
        self.check("allocations", loop.format(10), loop.format(20))

    def test_code_size(self):
        self.check("code-size", cost(1), f'{cost(1)}__asm__(".text; .zero 4096");\n', "--build", "make")

    def test_compile_time(self):
        self.check("compile-time", "sleep 0.01; exit\n", "sleep 0.1; exit\n", "--build", "sh cost.c")


@needs("make")
class Kernels(Commands):
    KERNEL = "#include <perfhunt.h>\nint cost(void);\nPH_KERNEL(work) { PH_LOOP { PH_ELAPSED_NS(cost()); } }\n"

    def test_kernels_link_against_the_build(self):
        builds = {"libcost.a": "make cost.o && ar rcs libcost.a cost.o",
                  "libcost.so": "cc -shared -fPIC cost.c -o libcost.so"}
        repo = self.repo(made())
        guilty = history(repo, in_source)
        for library, build in builds.items():
            with self.subTest(library):
                suite = f"suites:\n  own:\n    kernels: k.c\n    build: {build}\n    link: {library}\n"
                repo.write({"perfhunt.yaml": suite, "k.c": self.KERNEL})
                self.assert_culprit(repo.json("bisect", "v1", "HEAD"), guilty)

    def linked(self, build, link, **files):
        suite = f"suites:\n  own:\n    kernels: k.c\n    build: {build}\n    link: {link}\n"
        return self.repo(made(**{"perfhunt.yaml": suite, "k.c": self.KERNEL, **files}))

    def test_a_library_that_the_variant_misses_is_refused(self):
        for link in ("libcost.a", "[-L., -lcost]"):
            repo = self.linked(f"$CC -c bench.c && {CC} -c cost.c && ar rcs libcost.a cost.o", link)
            self.assertIn("ignored in part: cost.c", repo.cells("--flags=-O2", status=2)[0]["detail"])

    def test_an_unchanged_archive_is_timed_only_if_it_may_read_files(self):
        reading = '#include <stdio.h>\nint cost(void) { return fopen("absent", "r") ? 1 : 100; }\n'
        for source, identical in ((cost(100), 1), (reading, 0)):
            repo = self.linked("cc -c cost.c && ar rcs lib.a cost.o", "lib.a", **{"cost.c": source})
            repo.commit({"README": "new"})
            self.assertIn(f"{identical} with identical code", repo.run("compare", "HEAD~", "HEAD", "--markdown").out)

    @needs("c++")
    def test_a_c_kernel_links_against_cxx(self):
        source = 'extern "C" int cost() { static int *n = new int(100); return *n; }\n'
        repo = self.linked("c++ -c lib.cc && ar rcs lib.a lib.o", "lib.a", **{"lib.cc": source})
        self.assertAlmostEqual(repo.cells()[0]["ns"], 100)

    def test_a_compiler_is_the_project_under_test(self):
        def driver(number, is_slow):
            return {"driver.in": script(f"exec {shutil.which(CC)} -DN={200 if is_slow else 100} \"$@\" # {number}")}

        repo = self.repo(driver(-1, False))
        guilty = history(repo, driver, 4, 2)
        kernel = self.folder({"k.c": self.KERNEL.replace("cost())", "N)")}).path / "k.c"
        answer = repo.json("bisect", "v1", "HEAD", kernel, "--build", "cp driver.in mycc", "--cc", "./mycc")
        self.assert_culprit(answer, guilty)
