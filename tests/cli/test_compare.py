"""perfhunt compare."""

from support import CC, Case, config, cost, kernel, needs, timed_project


def verdicts(answer):
    return {result["kernel"]: result["verdict"] for result in answer["results"]}


class Verdicts(Case):
    def history(self, before, after):
        repo = self.repo()
        repo.commit(timed_project(before), tag="v1")
        repo.commit({"src/cost.c": cost(after)})
        return repo

    def test_slower_and_faster(self):
        repo = self.history(100, 250)
        (result,) = repo.json("compare", "v1", "HEAD", status=1)["results"]
        self.assertEqual((result["kernel"], result["verdict"]), ("work", "slower"))
        self.assertAlmostEqual(result["ratio"], 2.5)
        self.assertTrue(1 < result["interval"][0] <= result["ratio"] <= result["interval"][1])
        self.assertEqual(result["a"]["commit"], repo.git("rev-parse", "v1"))
        self.assertEqual(verdicts(repo.json("compare", "HEAD", "v1")), {"work": "faster"})
        self.assertRegex(repo.run("compare", "v1..HEAD", status=1).out, r"work .* 100 ns +250 ns +2\.50x .* slower")

    def test_the_threshold_decides_what_counts(self):
        repo = self.history(1000, 1010)
        self.assertEqual(verdicts(repo.json("compare", "v1", "HEAD")), {"work": "same"})
        self.assertEqual(verdicts(repo.json("compare", "v1", "HEAD", "--threshold=0.5", status=1)), {"work": "slower"})

    def test_one_point_is_compared_with_the_work_tree(self):
        repo = self.repo(timed_project(100))
        self.assertTrue(repo.json("compare", "HEAD")["results"][0]["identical"])
        repo.write({"src/cost.c": cost(200)})
        self.assertEqual(verdicts(repo.json("compare", "HEAD", status=1)), {"work": "slower"})

    def test_identical_code_is_the_same_without_a_round(self):
        repo = self.history(100, "/* a comment */ 50 + 50")
        (result,) = repo.json("compare", "v1", "HEAD")["results"]
        self.assertEqual((result["verdict"], result["ratio"], result["identical"]), ("same", 1, True))
        self.assertEqual(repo.rows("SELECT * FROM samples"), [])

    def test_placement_alone_is_the_same_with_a_note(self):
        repo = self.repo(timed_project(100))
        repo.commit({"src/cost.c": "int unused(int x) { return x * x * x + 77; }\n" + cost(100)})
        answer = repo.json("compare", "HEAD~", "HEAD")
        self.assertEqual(verdicts(answer), {"work": "same"})
        self.assertIn("placement", " ".join(answer["notes"]))

    def test_a_plain_link_is_timed_though_unreachable_code_needs_other_sources(self):
        source = """\
            int elsewhere(void);
            int first(void) { return 1; }
            int unused(void) { __asm__(".skip %d"); return elsewhere(); }
            int cost(void) { return (char *)cost - (char *)first > 1000 ? 300 : 100; }
            """
        repo = self.repo({**timed_project(flags="-fno-toplevel-reorder"), "src/cost.c": source % 4})
        repo.commit({"src/cost.c": source % 2000})
        (result,) = repo.json("compare", "HEAD~", "HEAD")["results"]
        self.assertEqual((result["verdict"], round(result["as_linked"], 2)), ("same", 3))

    def test_noise_is_inconclusive_but_a_slowdown_outranks_it(self):
        folder = self.folder({
            "k.c": """\
                #include <perfhunt.h>
                #include <sys/random.h>
                PH_KERNEL(noisy) {
                    unsigned char noise;
                    getentropy(&noise, 1);
                    PH_LOOP { PH_KEEP(NS); PH_ELAPSED_NS(1000 + 50 * noise); }
                }
                PH_KERNEL(steady) { PH_LOOP { PH_ELAPSED_NS(NS); } }
                """
        })
        command = ("compare", "flags=-DNS=100", "flags=-DNS=200", "k.c", "--cc", CC, "--budget=0.1")
        # One run in a hundred may take noise for a change.
        statuses = (folder.run(*command, "-k", "noisy", status=None).status for _ in range(4))
        self.assertIn(3, statuses)
        self.assertEqual(verdicts(folder.json(*command, "--budget=1", status=1))["steady"], "slower")

    def test_four_times_the_work_on_the_real_clock(self):
        spin = "#include <perfhunt.h>\nPH_KERNEL(spin) { PH_LOOP { for (int i = 0; i < N; i++) PH_HIDE(i); } }\n"
        folder = self.folder({"k.c": spin})
        answer = folder.json("compare", "flags=-O2 -DN=2000", "flags=-O2 -DN=8000", "k.c", "--cc", CC, status=1)
        self.assertGreater(answer["results"][0]["ratio"], 1.5)

    def test_a_side_that_fails_is_not_a_pass(self):
        repo = self.history(100, "broken")
        outcome = repo.run("compare", "v1", "HEAD", status=1)
        self.assertRegex(outcome.out, r"build-failed: src/cost\.c:1:\d+: error")
        repo.run("compare", "flags=-Dbroken=1", "flags=-O2", status=2)

    def test_a_changed_result_is_not_a_pass(self):
        text = "#include <perfhunt.h>\nint cost(void);\n"
        text += "PH_KERNEL(k) { PH_LOOP { PH_ELAPSED_NS(5); } PH_RESULT(cost()); }"
        repo = self.history(1, 2).write({"bench/work.c": text, "bench/fine.c": kernel(5, "fine")})
        outcome = repo.run("compare", "v1", "HEAD", status=1)
        self.assertIn("its result is 2, not 1", outcome.out)
        repo.write({"src/cost.c": cost("N")}).run("compare", "flags=-DN=1", "flags=-DN=2", status=3)

    def test_a_side_that_hangs_is_slower(self):
        repo = self.history(100, "({ for (volatile int forever = 1; forever;); 1; })")
        (result,) = repo.json("compare", "v1", "HEAD", "--timeout=1", status=1)["results"]
        self.assertEqual((result["status"], result["verdict"]), ("timed-out", "slower"))


class Pairing(Case):
    def test_two_kernels_pair_by_their_parameters(self):
        folder = self.folder({
            "k.c": """\
                #include <perfhunt.h>
                PH_KERNEL(linear) { int n = PH_SWEEP(n, 1, 3, 7); PH_LOOP { PH_ELAPSED_NS(n); } }
                PH_KERNEL(square) { int n = PH_SWEEP(n, 3, 1); PH_LOOP { PH_ELAPSED_NS(n * n); } }
                """
        })
        answer = folder.json("compare", "kernel=linear", "kernel=square", "k.c", "--cc", CC, status=1)
        self.assertEqual(verdicts(answer), {"square/n=1": "same", "square/n=3": "slower"})
        self.assertIn("Only A has linear/n=7.", answer["notes"])

    def test_an_open_axis_is_paired_across_the_sides(self):
        repo = self.repo(timed_project(100))
        repo.commit({"src/cost.c": cost("100 * FACTOR")})
        answer = repo.json("compare", "HEAD~", "HEAD", "--flags=-DFACTOR=1", "--flags=-DFACTOR=2", status=1)
        self.assertEqual(
            [(result["flags"], result["verdict"]) for result in answer["results"]],
            [("-DFACTOR=1", "same"), ("-DFACTOR=2", "slower")],
        )

    @needs("gcc", "clang")
    def test_two_compilers(self):
        head = "#ifdef __clang__\n#define NS 200\n#else\n#define NS 100\n#endif"
        answer = self.folder({"k.c": kernel("NS", head=head)}).json("compare", "cc=gcc", "cc=clang", "k.c", status=1)
        self.assertAlmostEqual(answer["results"][0]["ratio"], 2)

    def test_kernels_are_the_work_trees_unless_asked(self):
        repo = self.repo({"perfhunt.yaml": config(), "bench/work.c": kernel(100)})
        repo.commit({"bench/work.c": kernel(200)})
        self.assertEqual(verdicts(repo.json("compare", "HEAD~", "HEAD")), {"work": "same"})
        self.assertEqual(verdicts(repo.json("compare", "HEAD~", "HEAD", "--own-kernels", status=1)), {"work": "slower"})
