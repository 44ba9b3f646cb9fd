"""`perfhunt bisect` over a line of commits: the answer, the ends, and what is printed and stored."""

import signal
import subprocess
import time

from support import CC, HANG_SECONDS, PERFHUNT, Case, cost, kernel, timed_project

BROKEN = "int cost(void) { return }\n"
CRASHING = "#include <stdlib.h>\nint cost(void) { abort(); }\n"
HANGING = "#include <unistd.h>\nint cost(void) { for (;;) pause(); }\n"


def edited(ns, edit, name="cost"):
    """A function whose text and machine code differ for each `edit`, so that only timing tells a culprit apart."""
    return f"int {name}(void) {{ volatile int edit = {edit}; return {ns}; }}\n"


class BisectCase(Case):
    def start(self, files=None, ns=100, **keys):
        """A repository whose first commit has the tag v1."""
        repo = self.repo()
        repo.commit({**timed_project(ns, **keys), **(files or {})}, "Start", tag="v1")
        self.edits = 0
        return repo

    def grow(self, repo, *costs):
        """Commits src/cost.c once for each time or whole source, and returns the ids."""
        ids = []
        for ns in costs:
            self.edits += 1
            source = f"{ns}int edit_{self.edits};\n" if isinstance(ns, str) else edited(ns, self.edits)
            ids.append(repo.commit({"src/cost.c": source}, f"Edit {self.edits}"))
        return ids

    def chatter(self, repo, count, name="notes.txt"):
        """Commits that leave the kernel alone."""
        return [repo.commit({name: f"{repo.clock}\n"}, "Write notes") for _ in range(count)]

    def assertFound(self, answer, *commits):
        self.assertEqual(
            (answer["verdict"], [culprit.get("commit", "no commit") for culprit in answer["culprits"]]),
            ("found", list(commits)),
            answer["notes"],
        )

    def assertRange(self, answer, commits):
        self.assertEqual(
            (answer["verdict"], [culprit.get("commits") for culprit in answer["culprits"]]), ("range", [commits])
        )
        self.assertNotIn("commit", answer["culprits"][0])

    def assertNote(self, answer, pattern):
        self.assertRegex("\n".join(answer["notes"]), pattern)


class PlainCulprit(BisectCase):
    def setUp(self):
        super().setUp()
        self.project = self.start()
        self.ids = self.grow(self.project, *[100] * 5, *[200] * 3)
        self.culprit = self.ids[5]

    def test_json_and_the_store(self):
        answer = self.project.json("bisect", "v1", "HEAD")
        self.assertFound(answer, self.culprit)
        (culprit,) = answer["culprits"]
        self.assertEqual((culprit["kernel"], culprit["affects"], culprit["files"]), ("work", [], ["src/cost.c"]))
        self.assertAlmostEqual(culprit["ratio"], 2)
        self.assertTrue(1.9 < culprit["interval"][0] <= culprit["ratio"] <= culprit["interval"][1] < 2.1, culprit)
        self.assertEqual((answer["good"], answer["bad"]), (self.project.git("rev-parse", "v1"), self.ids[-1]))
        self.assertEqual(
            self.project.rows("SELECT good, bad, verdict, builds, kind, culprit, subject, kernel, cc FROM bisects"),
            [(answer["good"], answer["bad"], "found", answer["builds"], "commit", self.culprit, "Edit 6", "work", CC)],
        )
        self.assertEqual(self.project.git("status", "--porcelain", "--branch"), "## main")

    def test_summary_and_chart(self):
        outcome = self.project.run("bisect", "v1")
        self.assertRegex(outcome.out, rf"\Awork is 2.0x slower with {CC} -O2   \(99% interval \S+ to \S+\)\n")
        self.assertIn(
            f"\n  {self.culprit[:10]}  Edit 6   src/cost.c\n"
            "  100 ns → 200 ns, which is the whole difference between v1 and HEAD\n",
            outcome.out,
        )
        self.assertRegex(outcome.out, r"2.00x ┤ +▲.*•\n(.*│\n){3} +1.00x ┤•.*•\n +v1 +HEAD\n")
        self.assertRegex(outcome.out, r"\n8 commits, \d+ programs timed, \d+ built, \S+ s\nWhy: perfhunt explain .*\n\Z")
        self.assertRegex(outcome.err, r"\d of 8 commits left")

    def test_full_ids_are_shortened(self):
        good, bad = self.ids[0], self.ids[-1]
        text = self.project.run("bisect", good, f"{bad} flags=-O2").out
        self.assertIn(f"between {good[:10]} and {bad[:10]} flags=-O2\n", text)
        self.assertNotRegex(text, "[0-9a-f]{11}")

    def test_two_dots(self):
        self.assertFound(self.project.json("bisect", "v1..HEAD~2"), self.culprit)
        self.assertFound(self.project.json("bisect", "HEAD~3.."), self.culprit)

    def test_no_regression(self):
        answer = self.project.json("bisect", "v1", self.ids[4], status=1)
        self.assertEqual((answer["verdict"], answer["culprits"]), ("none", []))
        self.assertEqual(self.project.rows("SELECT verdict, culprit FROM bisects"), [("none", None)])
        text = self.project.run("bisect", "v1", self.ids[4], status=1).out
        self.assertIn(f"Nothing is slower at {self.ids[4][:10]} (B) than at v1 (A).", text)

    def test_ends_that_are_refused(self):
        for ends, complaint in [
            (["HEAD", "v1"], "is an ancestor of the good one; give the older first"),
            (["v0", "HEAD"], "v0"),
            (["v1", "HEAD", "src"], "paths go after --"),
            (["v1", "--", "../elsewhere"], "outside the repository"),
        ]:
            with self.subTest(ends):
                self.assertIn(complaint, self.project.run("bisect", *ends, status=2).err)


class Kernels(BisectCase):
    TWO = {
        "bench/work.c": kernel("cost()", head="int cost(void);"),
        "bench/other.c": kernel("other()", "other", "int other(void);"),
        "src/other.c": edited(100, 0, "other"),
    }

    def test_picks_out_the_case_and_the_variant(self):
        sweep = "#include <perfhunt.h>\nint cost(int);\n"
        sweep += "PH_KERNEL(work) { int n = PH_SWEEP(n, 1, 2); PH_LOOP { PH_ELAPSED_NS(cost(n)); } }\n"
        repo = self.start({"bench/work.c": sweep, "src/cost.c": "int cost(int n) { return 100; }\n"})
        culprit = repo.commit({"src/cost.c": "int cost(int n) { return n == 2 && WIDE ? 300 : 100; }\n"})
        self.chatter(repo, 1)
        arguments = ["bisect", "v1", "--flags=-DWIDE=0", "--flags=-DWIDE=1"]
        answer = repo.json(*arguments)
        self.assertFound(answer, culprit)
        (found,) = answer["culprits"]
        self.assertEqual((found["kernel"], found["variant"]["flags"], found["affects"]), ("work/n=2", "-DWIDE=1", []))
        self.assertRegex(repo.run(*arguments).out, rf"\Awork/n=2 is 3.0x slower with {CC} -DWIDE=1 .*\nunchanged: ")

    def test_one_culprit_of_two_kernels(self):
        repo = self.start(self.TWO)
        self.grow(repo, 100, 100)
        culprit = repo.commit({"src/cost.c": cost(150), "src/other.c": edited(300, 1, "other")})
        self.grow(repo, 150)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, culprit)
        (found,) = answer["culprits"]
        self.assertEqual((found["kernel"], round(found["ratio"], 2)), ("other", 3))
        self.assertEqual([(harm["kernel"], round(harm["ratio"], 2)) for harm in found["affects"]], [("work", 1.5)])
        self.assertEqual(sorted(found["files"]), ["src/cost.c", "src/other.c"])
        text = repo.run("bisect", "v1").out
        self.assertRegex(text, r"\Aother is 3.0x slower.*\nwork is 1.5x slower")
        self.assertIn(f"\n  work with {CC} -O2: 100 ns → 150 ns, which is the whole", text)

    def test_a_culprit_each(self):
        repo = self.start(self.TWO)
        lesser = self.grow(repo, 100, 150, 150)[1]
        greater = repo.commit({"src/other.c": edited(300, 1, "other")})
        self.grow(repo, 150)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, greater, lesser)
        self.assertEqual([(c["kernel"], c["affects"]) for c in answer["culprits"]], [("other", []), ("work", [])])
        self.assertFound(repo.json("bisect", "v1", "-k", "work"), lesser)

    def test_kernel_files_that_changed(self):
        repo = self.start()
        self.grow(repo, 100)
        culprit = repo.commit({"bench/work.c": kernel("2 * cost()", head="int cost(void);")})
        self.grow(repo, 100)
        self.assertNote(repo.json("bisect", "v1", status=1), "kernel files changed.*--own-kernels")
        self.assertFound(repo.json("bisect", "v1", "--own-kernels"), culprit)

    def test_an_overlay_that_hides_a_change_is_named(self):
        repo = self.repo(timed_project(100, overlay="src/cost.c"))
        repo.commit({"src/cost.c": cost(300)})
        self.assertNote(repo.json("bisect", "HEAD^", status=1), "src/cost.c differs.*`overlay`")
        self.assertNote(repo.json("compare", "HEAD^", "HEAD"), "src/cost.c differs.*`overlay`")


class Shapes(BisectCase):
    def test_several_steps_with_their_shares(self):
        repo = self.start()
        ids = self.grow(repo, 100, 200, 200, 200, 800, 800)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, ids[4], ids[1])
        self.assertEqual([round(culprit["share"], 2) for culprit in answer["culprits"]], [0.67, 0.33])
        text = repo.run("bisect", "v1").out
        self.assertIn("200 ns → 800 ns, 4.0x slower (4.00x to 4.00x), which is 67% of the difference between", text)

    def bisect_from_the_decoy(self, repo):
        """Leads the search to the commit that added the file `decoy`, which it might else never meet."""
        return repo.run("bisect", "v1", "--json", "--", "decoy").json

    def test_a_step_that_was_undone(self):
        repo = self.start({"src/cost.c": edited(100, 0)})
        first = repo.commit({"src/cost.c": edited(200, 0), "decoy": ""})
        ids = self.grow(repo, 200, 200, 200, 200, 100, 200, 200)
        answer = self.bisect_from_the_decoy(repo)
        self.assertFound(answer, ids[5])
        self.assertNote(answer, f"{first[:10]} made work 2.0x slower, but {ids[4][:10]} undid that")

    def test_revert_and_reapply(self):
        repo = self.start()
        first = repo.commit({"src/cost.c": cost(200), "decoy": ""})
        self.chatter(repo, 2)
        revert = repo.commit({"src/cost.c": cost(100)})
        self.chatter(repo, 1)
        again = repo.commit({"src/cost.c": cost(200)})
        self.chatter(repo, 1)
        answer = self.bisect_from_the_decoy(repo)
        self.assertFound(answer, again)
        self.assertNote(answer, f"{first[:10]} made work 2.0x slower, but {revert[:10]} undid that")

    def test_a_step_that_was_partly_given_back(self):
        repo = self.start()
        ids = self.grow(repo, 100, 400, 400, 200, 200)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, ids[1])
        self.assertNote(answer, f"{ids[3][:10]} made work 2.0x faster")
        self.assertRegex(repo.run("bisect", "v1").out, "4.0x slower .*, which is more than the whole difference")

    def test_slow_drift(self):
        repo = self.start(ns=1000)
        ids = self.grow(repo, *range(1010, 1170, 10))
        answer = repo.json("bisect", "v1")
        self.assertRange(answer, ids)
        self.assertTrue(answer["culprits"][0]["drift"])
        self.assertIn("No single commit: it drifts over 16 commits", repo.run("bisect", "v1").out)

    def test_faster(self):
        repo = self.start()
        ids = self.grow(repo, 100, 100, 25, 25)
        self.assertNote(repo.json("bisect", "v1", status=1), "--faster")
        answer = repo.json("bisect", "v1", "--faster")
        self.assertFound(answer, ids[2])
        self.assertAlmostEqual(answer["culprits"][0]["ratio"], 0.25)

    def test_control_characters_in_a_subject(self):
        repo = self.start()
        repo.commit({"src/cost.c": cost(200)}, "Tidy \033[2J\aup \u009b31m é")
        text = repo.run("bisect", "v1").out
        self.assertRegex(text, "Tidy .*up .*é")
        self.assertNotRegex(text, "[\033\a\u009b]")


class Breakage(BisectCase):
    def test_beside_the_culprit(self):
        repo = self.start()
        ids = self.grow(repo, BROKEN, CRASHING, BROKEN, 100, 200, CRASHING, BROKEN, CRASHING, 200)
        self.assertFound(repo.json("bisect", "v1"), ids[4])

    def test_around_the_culprit(self):
        repo = self.start()
        ids = self.grow(repo, 100, BROKEN, CRASHING, BROKEN, 200, 200)
        self.assertRange(repo.json("bisect", "v1"), ids[1:5])
        text = repo.run("bisect", "v1").out
        self.assertRegex(text, "One of these 4 commits.*\n" + "".join(f"  {id[:10]}  .*\n" for id in ids[1:5]))
        self.assertIn("Skipped 3 commits that could not be timed", text)

    def test_the_first_that_builds_is_not_blamed(self):
        repo = self.start()
        self.grow(repo, 100)
        ids = [repo.commit({"src/cost.c": "int cost(void) { return 200 }\n"}), *self.chatter(repo, 2)]
        ids += self.grow(repo, 200)
        self.assertRange(repo.json("bisect", "v1"), ids)

    def test_an_end_that_does_not_work(self):
        repo = self.start()
        ids = self.grow(repo, BROKEN, 200, CRASHING)
        self.assertIn("does not build at the good end", repo.run("bisect", ids[0], ids[1], status=2).err)
        self.assertIn("crashes at the bad end", repo.run("bisect", "v1", status=2).err)

    def test_a_slowdown_that_times_out(self):
        repo = self.start()
        ids = self.grow(repo, 100, HANGING, HANGING)
        answer = repo.json("bisect", "v1", "--timeout", 1)
        self.assertFound(answer, ids[1])
        self.assertTrue(answer["culprits"][0]["timed_out"])
        text = repo.run("bisect", ids[0], ids[1], "--timeout", 1).out
        self.assertRegex(text, r"(?s)times out at the bad end.*starts timing out")


class Inputs(BisectCase):
    """The culprit is not an edit of the function that the kernel calls."""

    def assertFinds(self, repo, change, files):
        """Other commits edit cost(), so the hints point away from the culprit."""
        source = (repo.path / "src/cost.c").read_text()
        for edit in range(1, 5):
            repo.commit({"src/cost.c": source.replace("edit = 0", f"edit = {edit}")})
            if edit == 2:
                culprit = repo.commit(change)
                self.chatter(repo, 1)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, culprit)
        self.assertEqual(answer["culprits"][0]["files"], files)

    def test_a_header(self):
        files = {"src/cost.c": '#include "ns.h"\n' + edited("NS", 0), "include/ns.h": "#define NS 100\n"}
        self.assertFinds(self.start(files, include="include"), {"include/ns.h": "#define NS 200\n"}, ["include/ns.h"])

    def test_a_data_file(self):
        read = '#include <stdio.h>\nstatic int ns(void) { static int n; if (!n) fscanf(fopen("ns.txt", "r"), "%d", &n);'
        repo = self.start({"src/cost.c": read + " return n; }\n" + edited("ns()", 0), "ns.txt": "100"}, data="ns.txt")
        self.assertFinds(repo, {"ns.txt": "200"}, ["ns.txt"])

    def test_a_template_of_prepare(self):
        files = {"src/cost.c": '#include "ns.h"\n' + edited("NS", 0), "ns.h.in": "#define NS 100\n"}
        self.assertFinds(self.start(files, prepare="cp ns.h.in src/ns.h"), {"ns.h.in": "#define NS 200\n"}, [])

    def test_a_constructor_in_another_source(self):
        repo = self.start({"src/cost.c": "int ns = 100;\n" + edited("ns", 0)})
        tune = "extern int ns;\n__attribute__((constructor)) static void tune(void) { ns = 200; }\n"
        self.assertFinds(repo, {"src/tune.c": tune}, ["src/tune.c"])

    def test_an_override_of_a_weak_symbol(self):
        repo = self.start({"src/cost.c": "__attribute__((weak)) int ns(void) { return 100; }\n" + edited("ns()", 0)})
        self.assertFinds(repo, {"src/tune.c": "int ns(void) { return 200; }\n"}, ["src/tune.c"])

    def test_a_file_under_a_name_that_neither_end_has(self):
        repo = self.start()
        repo.commit({"src/cost.c": None, "src/interim.c": cost(100)})
        ids = [repo.commit({"src/interim.c": edited(ns, edit)}) for edit, ns in enumerate([100, 200, 200])]
        repo.git("mv", "src/interim.c", "src/final.c")
        repo.commit()
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, ids[1])
        self.assertEqual(answer["culprits"][0]["files"], ["src/interim.c"])

    def test_paths_are_only_a_hint(self):
        repo = self.start()
        self.chatter(repo, 2, "docs/notes.txt")
        ids = self.grow(repo, 100, 200, 200)
        self.chatter(repo, 2, "docs/notes.txt")
        right = repo.run("bisect", "v1", "--json", "--", "cost.c", cwd="src").json
        self.assertFound(right, ids[1])
        self.assertEqual(right["notes"], [])
        wrong = repo.run("bisect", "v1", "--json", "--db", self.scratch / "other.db", "--", "docs").json
        self.assertFound(wrong, ids[1])
        self.assertNote(wrong, f"{ids[1][:10]} touches none of the paths")


class Ends(BisectCase):
    def test_uncommitted_changes(self):
        repo = self.start()
        self.grow(repo, 100, 100)
        repo.write({"src/cost.c": cost(200)})
        answer = repo.json("bisect", "v1", "")
        self.assertFound(answer, None)
        text = repo.run("bisect", "v1", "").out
        self.assertRegex(text, r"\n  Uncommitted changes\n.*between v1 and the work tree\n\n2 commits, 3 programs timed")
        self.assertEqual(repo.rows("SELECT DISTINCT culprit FROM bisects"), [("uncommitted",)])

    def test_a_commit_below_uncommitted_changes(self):
        repo = self.start()
        ids = self.grow(repo, 100, 200, 200)
        repo.write({"src/cost.c": edited(200, 99)})
        self.assertFound(repo.json("bisect", "v1", ""), ids[1])

    def test_uncommitted_changes_that_were_left_out(self):
        repo = self.start()
        self.grow(repo, 100)
        repo.write({"src/cost.c": cost(200)})
        self.assertNote(repo.json("bisect", "v1", status=1), "src/cost.c has uncommitted changes")

    def test_a_good_end_by_strides(self):
        repo = self.start()
        ids = self.grow(repo, 100, 100, 100, 200, 200, 200)
        answer = repo.json("bisect")
        self.assertFound(answer, ids[3])
        self.assertEqual(answer["good"], ids[1])
        self.assertNote(answer, rf"Chose {ids[1][:10]} \(HEAD~4\) as the good end: .*strides")

    def test_a_good_end_from_the_store(self):
        repo = self.start()
        good = self.grow(repo, 100)[0]
        repo.run("matrix", "--target", "native")
        ids = self.grow(repo, 100, 100, 200)
        answer = repo.json("bisect", "--target", "native")
        self.assertFound(answer, ids[2])
        self.assertNote(answer, rf"Chose {good[:10]} \(HEAD~3\) as the good end: the store")

    def test_a_good_end_just_after_commits_that_do_not_build(self):
        repo = self.start({"src/cost.c": BROKEN})
        ids = self.grow(repo, BROKEN, BROKEN, 100, *[200] * 5)
        self.assertFound(repo.json("bisect"), ids[3])

    def test_no_good_end(self):
        repo = self.start()
        self.assertIn("HEAD has no parent", repo.run("bisect", status=2).err)
        self.grow(repo, 100, 100, 100)
        self.assertNote(repo.json("bisect", status=1), r"HEAD~3.*none of those tried is better")


class Effort(BisectCase):
    own_cache = True

    def test_commits_that_leave_the_kernel_alone_are_not_built(self):
        repo = self.start()
        self.chatter(repo, 12)
        culprit = self.grow(repo, 200)[0]
        self.chatter(repo, 7)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, culprit)
        self.assertEqual(answer["builds"], 2)

    def test_going_on_after_an_interrupt(self):
        hold, held = self.scratch / "hold", self.scratch / "held"
        gate = f"""\
            #include <fcntl.h>
            #include <perfhunt.h>
            #include <unistd.h>
            int cost(void);
            PH_KERNEL(work) {{
                if (cost() == 2001 && !access("{hold}", F_OK) && creat("{held}", 0600) >= 0)
                    pause();
                PH_LOOP {{ PH_ELAPSED_NS(cost()); }}
            }}
            """
        repo = self.start({"bench/work.c": gate}, ns=1000)
        culprit = self.grow(repo, *[1000] * 12, 2001, *[2000] * 7)[12]
        hold.touch()
        command = [PERFHUNT, "bisect", "v1", "--timeout", str(HANG_SECONDS)]
        with subprocess.Popen(command, cwd=repo.path, env=self.env, stderr=subprocess.DEVNULL) as first:
            while not held.exists() and first.poll() is None:
                time.sleep(0.01)
            first.send_signal(signal.SIGINT)
        self.assertIn(first.returncode, (-signal.SIGINT, 128 + signal.SIGINT))
        hold.unlink()
        resumed = repo.run("bisect", "v1", "--json")
        self.assertFound(resumed.json, culprit)
        self.assertRegex(resumed.err, r"going on from \d+ readings? of an earlier run")
        afresh = repo.json("bisect", "v1", "--db", self.scratch / "new.db", env={"XDG_CACHE_HOME": f"{self.cache}2"})
        self.assertLess(resumed.json["builds"], afresh["builds"] - 2)


class Budget(BisectCase):
    def test_candidates_are_left_with_their_probabilities(self):
        """The ends are steady. Between them, the clock is far too noisy to confirm the step within the budget."""
        noisy = """\
            #include <stdio.h>
            int cost(void) {
                static int ns;
                if (!ns) {
                    FILE *runs = fopen("%s", "a");
                    fputc('.', runs);
                    ns = %d * (1 + ftell(runs) * 2654435761u %% 4294967291u %% 1000 / 50.0) / 9;
                    fclose(runs);
                }
                return ns;
            }
            """
        repo = self.start(ns=1000)
        ids = [repo.commit({"src/cost.c": noisy % (self.scratch / "runs", ns)}) for ns in (1000, 1001, 1100, 1101)]
        ids += self.grow(repo, 1100)
        arguments = ["bisect", "v1", "--budget", 0.2, "--seed", 1]
        answer = repo.json(*arguments, status=3)
        self.assertEqual((answer["verdict"], answer["culprits"]), ("inconclusive", []))
        chances = [candidate["probability"] for candidate in answer["candidates"]]
        self.assertEqual(chances, sorted(chances, reverse=True))
        self.assertAlmostEqual(sum(chances), 1, delta=0.05)
        self.assertLessEqual({candidate["step"] for candidate in answer["candidates"]}, set(ids))
        self.assertNote(answer, "a larger --budget")
        self.assertRegex(repo.run(*arguments, status=3).out, r"candidates that are left:\n +\d+%  \w{10}  \w+")
