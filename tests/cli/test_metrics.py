"""--metric on kernel suites."""

from support import Case, config

KERNEL = """\
    #include <perfhunt.h>
    int work(void);
    PH_KERNEL(work) { PH_LOOP { PH_KEEP(work()); } }
"""


def allocating(count, size=8):
    return f"""\
        #include <stdlib.h>
        #include <string.h>
        int work(void) {{
            for (int i = 0; i < {count}; i++) {{
                void *volatile block = malloc({size});
                memset(block, 1, {size});
                __asm__ volatile("" : : "r"(block) : "memory");
                free(block);
            }}
            return 0;
        }}
    """


def slow_to_compile(is_slow):
    """The same code either way."""
    bulk = "".join(f"int unused{i}(int x) {{ int s = 0; while (x--) s += x * {i} % 7; return s; }}\n" for i in range(100))
    return bulk * is_slow + "int work(void) { return 1; }\n"


class Metrics(Case):
    def history(self, *sources):
        repo = self.repo({"perfhunt.yaml": config(), "bench/work.c": KERNEL, "src/work.c": sources[0]})
        repo.git("tag", "v1")
        return repo, [repo.commit({"src/work.c": source + f"// {i}\n"}) for i, source in enumerate(sources[1:])]

    def test_allocations_are_exact_and_need_no_repeats(self):
        repo, _ = self.history(allocating(2), allocating(3))
        (result,) = repo.json("compare", "v1", "HEAD", "--metric", "allocations", status=1)["results"]
        self.assertEqual((result["a"]["value"], result["b"]["value"], result["b"]["rounds"]), (2, 3, 2))
        self.assertEqual((result["ratio"], result["interval"], result["b"]["ns"]), (1.5, [1.5, 1.5], None))
        rows = repo.rows("SELECT metric, value, median_ns, allocated_bytes FROM timings ORDER BY value")
        self.assertEqual(rows, [("allocations", 2, None, 16), ("allocations", 3, None, 24)])

    def test_the_first_allocation_is_bisected(self):
        repo, commits = self.history(*[allocating(0)] * 4, *[allocating(1)] * 4)
        answer = repo.json("bisect", "v1", "HEAD", "--metric", "allocations")
        self.assertEqual([culprit["commit"] for culprit in answer["culprits"]], [commits[3]])
        self.assertIn("0 → 1", repo.run("bisect", "v1", "HEAD", "--metric", "allocations").out)

    def test_a_reset_is_not_counted(self):
        kernel = KERNEL.replace("PH_LOOP", "PH_LOOP_RESET(work())")
        folder = self.folder({"perfhunt.yaml": config(), "bench/work.c": kernel, "src/work.c": allocating(5)})
        self.assertEqual({cell["value"] for cell in folder.cells("--metric", "allocations")}, {5})

    def test_allocations_that_cannot_be_seen_are_not_zero(self):
        repo, _ = self.history(allocating(2))
        outcome = repo.run("matrix", "--metric", "allocations", "--flags=-O2 -static", status=2)
        self.assertIn("linked statically", outcome.out)

    def test_peak_memory(self):
        repo, _ = self.history(allocating(1), allocating(1, 20_000_000))
        (result,) = repo.json("compare", "v1", "HEAD", "--metric", "memory", status=1)["results"]
        self.assertAlmostEqual(result["b"]["value"] - result["a"]["value"], 20e6, delta=2e6)

    def test_code_size_counts_what_the_kernel_reaches(self):
        padded = 'int work(void) { __asm__(".rept 1000; nop; .endr"); return 1; }\n'
        repo, commits = self.history(slow_to_compile(False), slow_to_compile(True), padded)
        answer = repo.json("bisect", "v1", "HEAD", "--metric", "code-size")
        self.assertEqual([culprit["commit"] for culprit in answer["culprits"]], [commits[1]])
        self.assertRegex(repo.run("matrix", "--metric", "code-size").out, r"code-size[\s\S]* \d{4} B")

    def test_compile_time_differs_where_the_code_does_not(self):
        repo, _ = self.history(slow_to_compile(False), slow_to_compile(True))
        (result,) = repo.json("compare", "v1", "HEAD", "--metric", "compile-time", status=1)["results"]
        self.assertGreater(result["ratio"], 2)
        self.assertTrue(repo.json("compare", "v1", "HEAD")["results"][0]["identical"])

    def test_counters_count_or_say_that_there_are_none(self):
        repo, _ = self.history(allocating(10), allocating(100))
        outcome = repo.run("compare", "v1", "HEAD", "--metric", "instructions", "--json", status=None)
        if outcome.status == 2:
            self.assertRegex(outcome.err, "--metric instructions: .*hardware counters")
        else:
            self.assertAlmostEqual(outcome.json["results"][0]["ratio"], 10, delta=2)

    def test_an_unknown_metric_is_named(self):
        self.assertIn("did you mean 'memory'", self.folder().run("matrix", "--metric", "memroy", status=2).err)
