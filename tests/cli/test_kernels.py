"""The kernel API of perfhunt.h."""

from support import CC, Case, kernel, needs, needs_two_cpus

WHOLE_API = """\
#include <perfhunt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PH_KERNEL(grid) {
    size_t rows = PH_SWEEP(rows, 2, 3), columns = PH_SWEEP(columns, 10, 100);
    PH_BYTES(rows * columns);
    PH_LOOP { PH_ELAPSED_NS(rows * columns); }
}

PH_KERNEL(everything) {
    unsigned char block[13], again[13];
    double unit = ph_random_unit();
    int fresh = 0;
    struct { int bits : 3; } field = {1};
    ph_random_seed(7);
    ph_random_fill(block, sizeof block);
    ph_random_seed(7);
    ph_random_fill(again, sizeof again);
    if (memcmp(block, again, sizeof block) || unit < 0 || unit >= 1 || ph_random() == ph_random())
        abort();
    PH_FLOPS(2);
    PH_LOOP_RESET(fresh = 1) {
        if (!fresh--)
            abort();
        PH_HIDE(unit);
        PH_HIDE(block);
        PH_KEEP(unit * 2);
        PH_KEEP((float)unit);
        PH_KEEP((long double)unit);
        PH_KEEP(unit < 0.5);
        PH_KEEP(block);
        PH_KEEP(block[1]);
        PH_KEEP(field.bits);
        PH_ELAPSED_NS(50);
    }
    puts("done");
    fputs("error from the kernel\\n", stderr);
    PH_RESULT(ph_random());
    PH_RESULT_NEAR(unit, 1e-9);
    PH_RESULT_BYTES(block, sizeof block);
}
"""


class Api(Case):
    def check_whole_api(self, cc, name, standard):
        flags = f"--flags=-O2 -std={standard} -Wall -Wextra -Wshadow -pedantic -Werror"
        cells = self.folder({name: WHOLE_API}).cells(name, "--cc", cc, flags, "--target", "native")
        self.assertEqual([cell.get("detail") for cell in cells if cell["status"] != "ok"], [])
        self.assertEqual(
            {cell["kernel"]: round(cell["ns"]) for cell in cells},
            {
                "grid/rows=2/columns=10": 20,
                "grid/rows=2/columns=100": 200,
                "grid/rows=3/columns=10": 30,
                "grid/rows=3/columns=100": 300,
                "everything": 50,
            },
        )

    @needs("gcc")
    def test_c99_with_gcc(self):
        self.check_whole_api("gcc", "k.c", "c99")

    @needs("clang")
    def test_c99_with_clang(self):
        self.check_whole_api("clang", "k.c", "c99")

    @needs("gcc", "g++")
    def test_cxx_with_gcc(self):
        self.check_whole_api("gcc", "k.cpp", "c++11")

    @needs("clang", "clang++")
    def test_cxx_with_clang(self):
        self.check_whole_api("clang", "k.cpp", "c++17")

    def matrix(self, text, *arguments, **options):
        folder = self.folder({"k.c": text})
        return folder.run("matrix", "k.c", "--cc", CC, "--target", "native", *arguments, **options)

    def test_a_kernels_own_clock_is_what_gets_stored(self):
        self.matrix(kernel(123456789))
        folder = self.folder()
        self.assertEqual(folder.rows("SELECT round(median_ns) FROM timings"), [(123456789,)])
        self.assertEqual(folder.rows("SELECT DISTINCT round(ns) FROM samples"), [(123456789,)])

    def test_work_gives_throughput(self):
        out = self.matrix("""\
            #include <perfhunt.h>
            PH_KERNEL(a) { PH_BYTES(4000); PH_LOOP { PH_ELAPSED_NS(1000); } }
            PH_KERNEL(b) { PH_ITEMS(5); PH_LOOP { PH_ELAPSED_NS(1000); } }
            PH_KERNEL(c) { PH_FLOPS(6000); PH_LOOP { PH_ELAPSED_NS(1000); } }
            """).out
        for throughput in "4.00 GB/s", "5.00 M items/s", "6.00 GFLOP/s":
            self.assertIn(throughput, out)

    def test_a_kernel_may_print_without_limit(self):
        text = kernel('(printf("%9999d", 1), fprintf(stderr, "chatter%99999d", 2), 10)', head="#include <stdio.h>")
        outcome = self.matrix(text, "--json")
        self.assertEqual(outcome.json["cells"][0]["status"], "ok")
        self.assertNotIn("chatter", outcome.err)

    def test_a_sweep_may_hold_zero_negative_and_large_values(self):
        text = "#include <perfhunt.h>\nPH_KERNEL(k) { PH_SWEEP(n, 0, -1, 1LL << 40); PH_LOOP { PH_ELAPSED_NS(1); } }"
        cells = self.matrix(text, "--json").json["cells"]
        self.assertEqual([cell["kernel"] for cell in cells], ["k/n=0", "k/n=-1", "k/n=1099511627776"])

    def test_kernels_may_come_from_a_macro(self):
        text = "#include <perfhunt.h>\n#define K(n) PH_KERNEL(take_##n) { PH_LOOP { PH_ELAPSED_NS(n); } }\nK(5) K(7)"
        cells = self.matrix(text, "--json").json["cells"]
        self.assertEqual({cell["kernel"]: round(cell["ns"]) for cell in cells}, {"take_5": 5, "take_7": 7})

    def test_misuse_is_explained(self):
        bodies = {
            "leaves": ("PH_LOOP { break; }", "`break`"),
            "returns": ("PH_LOOP { return; }", "returned from inside PH_LOOP"),
            "never": ("", "never reached PH_LOOP"),
            "twice": ("PH_LOOP {} PH_LOOP {}", "entered PH_LOOP twice"),
            "late": ("PH_LOOP { PH_KEEP(PH_SWEEP(n, 1, 2)); }", "PH_SWEEP must come before"),
            "negative": ("PH_LOOP { PH_ELAPSED_NS(-1); }", "positive time"),
            "exits": ("PH_LOOP { exit(0); }", "exited with status 0"),
        }
        text = "#include <perfhunt.h>\n#include <stdlib.h>\n"
        text += "".join(f"PH_KERNEL({name}) {{ {body} }}\n" for name, (body, _) in bodies.items())
        cells = self.matrix(text, "--json", status=2).json["cells"]
        self.assertEqual({cell["kernel"]: cell["status"] for cell in cells}, dict.fromkeys(bodies, "crashed"))
        for cell in cells:
            self.assertIn(bodies[cell["kernel"]][1], cell["detail"])

    def test_work_that_was_optimised_away_is_noted_and_hiding_cures_it(self):
        answer = self.matrix(
            """\
            #include <perfhunt.h>
            static double work(double x) { for (int i = 0; i < 50; i++) x = 1 / (x + 1); return x; }
            PH_KERNEL(dropped) { double x = ph_random_unit(); PH_LOOP { work(x); } }
            PH_KERNEL(hidden) { double x = ph_random_unit(); PH_LOOP { PH_HIDE(x); PH_KEEP(work(x)); } }
            """,
            "--json",
            "--budget=0.3",
        ).json
        noted = [note["kernel"] for note in answer["surprises"] if "optimised away" in note["text"]]
        self.assertEqual(noted, ["dropped"])

    def test_a_reset_is_not_timed(self):
        folder = self.folder({
            "k.c": """\
                #include <perfhunt.h>
                static void spin(int n) { for (int i = 0; i < n; i++) PH_HIDE(i); }
                PH_KERNEL(inside) { PH_LOOP { spin(100000); spin(2000); } }
                PH_KERNEL(reset) { PH_LOOP_RESET(spin(100000)) { spin(2000); } }
                """
        })
        (result,) = folder.json("compare", "kernel=inside", "kernel=reset", "k.c", "--cc", CC)["results"]
        self.assertLess(result["ratio"], 0.5)


class Results(Case):
    def statuses(self, result, *values):
        text = f"#include <perfhunt.h>\n#include <math.h>\nPH_KERNEL(k) {{ PH_LOOP {{ PH_ELAPSED_NS(9); }} {result}; }}"
        flags = [f"--flags=-DV={value}" for value in values]
        cells = self.folder({"k.c": text}).cells("k.c", "--cc", CC, "--target", "native", *flags)
        return [cell["status"] for cell in cells]

    def test_exact_results_tell_neighbouring_64_bit_integers_apart(self):
        large = 2**63
        statuses = self.statuses("PH_RESULT(V)", f"{large + 1}u", f"{large}u", f"{large}ul")
        self.assertEqual(statuses, ["wrong-result", "ok", "ok"])

    def test_near_results_may_differ_within_the_tolerance(self):
        statuses = self.statuses("PH_RESULT_NEAR(V, 1e-3)", "1000", "1000.5", "1002", "NAN")
        self.assertEqual(statuses, ["ok", "ok", "wrong-result", "wrong-result"])

    def test_blocks_must_agree_to_the_last_byte(self):
        statuses = self.statuses("char b[99] = {0}; b[98] = V; PH_RESULT_BYTES(b, 99)", "1", "01", "2")
        self.assertEqual(statuses, ["ok", "ok", "wrong-result"])


@needs_two_cpus
class Threads(Case):
    # The time is the work divided by the CPUs that the threads can really use, which other load does not change.
    SHARED_WORK = """\
        #define _GNU_SOURCE
        #include <perfhunt.h>
        #include <pthread.h>
        #include <sched.h>
        static void *share(void *cpus) {
            cpu_set_t set;
            sched_getaffinity(0, sizeof set, &set);
            *(int *)cpus = CPU_COUNT(&set);
            return 0;
        }
        PH_KERNEL(work) {
            PH_LOOP {
                int cpus = 1;
                pthread_t thread;
                if (THREADS > 1 && !pthread_create(&thread, 0, share, &cpus))
                    pthread_join(thread, 0);
                PH_ELAPSED_NS(1000.0 / (cpus < THREADS ? cpus : THREADS));
            }
        }
        """

    def test_lost_parallelism_is_slower_with_no_option_set(self):
        folder = self.folder({"k.c": self.SHARED_WORK})
        answer = folder.json("compare", "flags=-DTHREADS=2", "flags=-DTHREADS=1", "k.c", "--cc", CC, status=1)
        self.assertAlmostEqual(answer["results"][0]["ratio"], 2)

    def test_time_spent_waiting_for_threads_counts(self):
        folder = self.folder({
            "k.c": """\
                #include <perfhunt.h>
                #include <pthread.h>
                #include <unistd.h>
                static void *nap(void *unused) { usleep(5000); return unused; }
                PH_KERNEL(work) {
                    PH_LOOP {
                        pthread_t threads[4];
                        for (int i = 0; i < 4; i++) {
                            pthread_create(&threads[i], 0, nap, 0);
                            if (SERIAL) pthread_join(threads[i], 0);
                        }
                        for (int i = 0; i < 4 && !SERIAL; i++) pthread_join(threads[i], 0);
                    }
                }
                """
        })
        answer = folder.json("compare", "flags=-DSERIAL=0", "flags=-DSERIAL=1", "k.c", "--cc", CC, status=1)
        self.assertEqual(answer["results"][0]["verdict"], "slower")
