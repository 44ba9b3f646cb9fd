"""perfhunt matrix."""

import itertools

from support import CC, Case, config, cost, kernel, needs, needs_x86, timed_project

ONE_VARIANT = ("--cc", CC, "--target", "native")


class Grid(Case):
    def test_json_has_a_cell_for_each_point_as_typed(self):
        flags = ["-O1 -DNS=100", "-O2  '-DNS=(100 + 100)'"]
        folder = self.folder({"k.c": kernel("NS")})
        cells = folder.cells("k.c", *ONE_VARIANT, *(f"--flags={text}" for text in flags), env={"PERFHUNT_HOST": "ci"})
        self.assertEqual(
            [[cell[key] for key in ("kernel", "cc", "flags", "target", "host", "status")] for cell in cells],
            [["work", CC, text, "native", "ci", "ok"] for text in flags],
        )
        for cell, ns in zip(cells, (100, 200)):
            self.assertAlmostEqual(cell["ns"], ns)
            self.assertTrue(cell["interval"][0] <= cell["ns"] <= cell["interval"][1])

    @needs("gcc", "clang")
    def test_the_defaults_are_both_compilers_at_O2_with_and_without_native(self):
        head = "#ifdef __clang__\n#define NS 200\n#else\n#define NS 100\n#endif"
        cells = self.folder({"k.c": kernel("NS", head=head)}).cells("k.c")
        self.assertEqual(
            [(cell["cc"], cell["flags"], cell["target"], round(cell["ns"])) for cell in cells],
            [(cc, "-O2", target, ns) for cc, ns in (("gcc", 100), ("clang", 200)) for target in ("", "native")],
        )

    def test_options_replace_the_configured_axis_alone(self):
        repo = self.repo({**timed_project(), "perfhunt.yaml": config() + "  flags: [-O1, -O2]\n  target: native\n"})
        self.assertEqual([cell["flags"] for cell in repo.cells()], ["-O1", "-O2"])
        self.assertEqual([(cell["flags"], cell["target"]) for cell in repo.cells("--flags=-Os")], [("-Os", "native")])

    def test_a_pattern_chooses_kernels_and_cases(self):
        sweep = "PH_KERNEL(sum) { int n = PH_SWEEP(n, 1, 10, 100); PH_LOOP { PH_ELAPSED_NS(n); } }\n"
        folder = self.folder({"k.c": kernel(5, "copy") + sweep})
        for pattern, expected in ("^copy$", ["copy"]), ("sum/n=10$", ["sum/n=10"]), ("y|n=100", ["copy", "sum/n=100"]):
            with self.subTest(pattern):
                cells = folder.cells("k.c", *ONE_VARIANT, "-k", pattern)
                self.assertEqual([cell["kernel"] for cell in cells], expected)

    def test_two_suites_may_share_a_kernels_name(self):
        suites = "suites:\n  a: {kernels: k.c, flags: -DNS=1}\n  b: {kernels: k.c, flags: -DNS=2}\n"
        repo = self.repo({"perfhunt.yaml": suites, "k.c": kernel("NS")})
        self.assertEqual([(cell["suite"], cell["ns"]) for cell in repo.cells(*ONE_VARIANT)], [("a", 1), ("b", 2)])
        self.assertEqual([cell["suite"] for cell in repo.cells(*ONE_VARIANT, "--suite", "b")], ["b"])

    def test_identical_cells_are_marked_and_timed_once(self):
        # No two processes report the same time.
        folder = self.folder({"k.c": kernel("1e10 + getpid()", head="#include <unistd.h>")})
        out = folder.run("matrix", "k.c", *ONE_VARIANT, "--flags=-O2", "--flags=-O2 -g -DUNUSED").out
        self.assertEqual(out.count("identical code"), 1)
        self.assertEqual(folder.rows("SELECT count(*), count(DISTINCT median_ns) FROM timings"), [(2, 1)])

    def test_the_table_is_aligned_and_gives_the_ratio_to_the_best(self):
        folder = self.folder({"k.c": kernel("NS")})
        lines = folder.run("matrix", "k.c", *ONE_VARIANT, "--flags=-DNS=500", "--flags=-DNS=25000").out.splitlines()
        self.assertEqual(lines[0], "work")
        self.assertRegex(lines[2], r"500 ns .* best$")
        self.assertRegex(lines[3], r"25\.0 µs .* 50\.0x$")
        self.assertEqual(len({len(line) for line in lines[1:4]}), 1)

    def test_verbose_adds_the_spread(self):
        out = self.repo(timed_project()).run("matrix", *ONE_VARIANT, "-v").out
        for word in "min", "median", "mean", "max":
            self.assertIn(word, out)

    def test_a_dry_run_builds_and_stores_nothing(self):
        self.env["XDG_CACHE_HOME"] = str(self.scratch / "cache")
        repo = self.repo(timed_project(prepare=f"touch {self.scratch}/prepared"))
        repo.commit({"src/cost.c": cost(200)})
        for command in ["matrix"], ["compare", "HEAD~", "HEAD"], ["bisect", "HEAD~", "HEAD"]:
            self.assertIn("Would time work", repo.run(*command, "--dry-run").out)
            self.assertEqual(repo.json(*command, "--dry-run")["kernels"], ["work"])
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["repo"])
        self.assertFalse(repo.store.parent.exists())


class Surprises(Case):
    def test_O3_slower_than_O2(self):
        wrapper = f'#!/bin/sh\ncase "$*" in *-O3*) ns=300;; *) ns=100;; esac\nexec {CC} -DNS=$ns "$@"\n'
        folder = self.folder({"k.c": kernel("NS"), "my-cc": wrapper})
        out = folder.run("matrix", "k.c", "--cc=./my-cc", "--target=native", "--flags=-O2", "--flags=-O3").out
        self.assertRegex(out, r"-O3 is 3\.0+x slower than -O2")

    @needs_x86
    def test_a_newer_target_is_only_a_surprise_when_slower(self):
        head = "#ifdef __SSE4_2__\n#define NEW 1\n#else\n#define NEW 0\n#endif"
        folder = self.folder({"k.c": kernel("NEW ? 400 : 100", "worse", head) + kernel("NEW ? 50 : 100", "better")})
        answer = folder.json("matrix", "k.c", "--cc", CC, "--target", "x86-64,native")
        (surprise,) = answer["surprises"]
        self.assertEqual(surprise["kernel"], "worse")
        self.assertRegex(surprise["text"], r"native target is 4\.0+x slower than x86-64")


class Failures(Case):
    def test_a_cell_that_fails_spoils_no_other(self):
        folder = self.folder({
            "k.c": """\
                #include <perfhunt.h>
                #include <signal.h>
                #include <unistd.h>
                #if MODE == 1
                #error this one is broken
                #endif
                PH_KERNEL(work) {
                    int calls = 0;
                    PH_LOOP {
                        if (MODE == 2 || (MODE == 5 && calls++)) raise(SIGSEGV);
                        if (MODE == 3) pause();
                        PH_ELAPSED_NS(100 + MODE);
                    }
                    PH_RESULT(MODE == 4);
                }
                """
        })
        statuses = ["ok", "build-failed", "crashed", "timed-out", "wrong-result", "crashed", "ok"]
        cells = folder.cells("k.c", *ONE_VARIANT, "--timeout=1", *(f"--flags=-DMODE={mode}" for mode in range(7)))
        self.assertEqual([cell["status"] for cell in cells], statuses)
        self.assertEqual([round(cells[0]["ns"]), round(cells[6]["ns"]), cells[1]["ns"]], [100, 106, None])
        self.assertEqual(list(itertools.chain(*folder.rows("SELECT status FROM timings ORDER BY flags"))), statuses)

    def test_a_broken_source_fails_only_the_kernels_that_need_it(self):
        repo = self.repo({
            **timed_project("no such thing"),
            "bench/work.c": kernel("cost()", "needy", "int cost(void);") + kernel(10, "alone"),
            "bench/broken.c": kernel("syntax error", "broken"),
            "bench/unlinked.c": kernel("absent()", "unlinked", "int absent(void);"),
        })
        self.assertEqual(
            {cell["kernel"]: cell["status"] for cell in repo.cells(*ONE_VARIANT)},
            {"needy": "build-failed", "alone": "ok", "broken": "build-failed", "unlinked": "build-failed"},
        )

    def test_a_target_that_the_compiler_does_not_know(self):
        cells = self.folder({"k.c": kernel(1)}).cells("k.c", "--cc", CC, "--target", "abacus,native")
        self.assertEqual([cell["status"] for cell in cells], ["unsupported", "ok"])
        self.assertIn("abacus", cells[0]["detail"])

    @needs_x86
    def test_a_target_that_this_cpu_cannot_run(self):
        # No CPU has both AMD's XOP and AVX-512.
        cells = self.folder({"k.c": kernel(1)}).cells("k.c", "--cc", CC, "--target=native,bdver2,skylake-avx512")
        details = [cell["detail"] for cell in cells if cell["status"] == "unsupported"]
        self.assertRegex(" ".join(details), "this CPU lacks .*(xop|avx512f)")
