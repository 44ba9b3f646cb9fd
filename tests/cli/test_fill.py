"""perfhunt matrix --rev A..B, and anchors."""

import os
import signal
import subprocess

from support import HANG_SECONDS, PERFHUNT, TIMED_KERNEL, Case, config, cost, kernel, timed_project

ONE = ("--target", "native")


class FillCase(Case):
    def history(self, *changes, **keys):
        """A repository whose first commit, v1, takes 100 ns; then a commit for each time or set of files."""
        repo = self.repo()
        self.ids = [repo.commit(timed_project(100, **keys), tag="v1")]
        for change in changes:
            self.ids.append(repo.commit(change if isinstance(change, dict) else {"src/cost.c": cost(change)}))
        return repo

    def fill(self, repo, *options, span="v1..HEAD", **keys):
        return repo.json("matrix", "--rev", span, *ONE, *options, **keys)

    def story(self, answer, name="work"):
        """Each commit's ratio to the anchor, or why it has none."""
        return [
            round(cell["ratio_to_anchor"], 3) if cell["status"] == "ok" else cell["status"]
            for cell in answer["cells"] if cell["kernel"] == name
        ]


def counts(answer):
    return [answer[key] for key in ("timed", "twins", "failed", "skipped")]


class Ranges(FillCase):
    def test_identical_programs_are_timed_once(self):
        repo = self.history({"NOTES": "a"}, 200, "100 + 100", 100, 300)
        answer = self.fill(repo)
        self.assertEqual([cell["commit"] for cell in answer["cells"]], self.ids)
        self.assertEqual((self.story(answer), counts(answer)), ([1, 1, 2, 2, 1, 3], [3, 3, 0, 0]))
        sampled = repo.rows("SELECT DISTINCT commit_id FROM samples")
        self.assertCountEqual(sampled, [(self.ids[i],) for i in (0, 2, 5)])
        stored = "SELECT DISTINCT identity, median_ns, ratio_to_anchor, anchor_commit_id FROM timings WHERE commit_id"
        (twins,) = repo.rows(f"{stored} IN ('{self.ids[2]}', '{self.ids[3]}')")
        self.assertEqual(twins[3], self.ids[0])
        self.assertRegex(repo.run("matrix", "--rev", "v1..", *ONE).out, r"work .* 6 +3 +100 ns +300 ns +3\.00x")

    def test_a_change_outside_the_kernels_inputs_makes_no_false_twin(self):
        """Neither the constructor's file nor the header that turns it on is one that the kernel needed before."""
        repo = self.history(
            {"src/cost.c": "int ns = 100;\n" + cost("ns"), "src/on.h": "", "src/start.c": """\
                #include "on.h"
                #ifdef ON
                extern int ns;
                __attribute__((constructor)) static void start(void) { ns = 400; }
                #endif
                """},
            {"src/on.h": "#define ON"},
        )
        self.assertEqual(self.story(self.fill(repo)), [1, 1, 4])

    def test_a_file_that_the_kernel_reads_makes_no_false_twin(self):
        reader = '#include <stdio.h>\nint cost(void) { static int ns; if (!ns) fscanf(fopen("ns", "r"), "%d", &ns); '
        repo = self.history({"src/cost.c": reader + "return ns; }", "ns": "100"}, {"ns": "500"})
        self.assertEqual(self.story(self.fill(repo)), [1, 1, 5])

    def test_what_is_stored_is_skipped_and_its_anchor_kept(self):
        repo = self.history(200, "broken", 400, 800)
        first = self.fill(repo, span="v1..HEAD~")
        stored = repo.rows("SELECT count(*) FROM timings")
        again = self.fill(repo, span="v1..HEAD~")
        self.assertEqual((again["cells"], counts(again)), (first["cells"], [0, 0, 0, 4]))
        self.assertEqual(repo.rows("SELECT count(*) FROM timings"), stored)
        later = self.fill(repo, span="HEAD~..HEAD")
        self.assertEqual((self.story(later), counts(later)), ([4, 8], [1, 0, 0, 1]))
        self.assertEqual(counts(self.fill(repo, "--again")), [4, 0, 1, 0])

    def test_an_edited_kernel_or_suite_is_not_answered_from_the_store(self):
        repo = self.history(200, {"NOTES": "a"}, "EXTRA", flags="-DEXTRA=300")
        self.assertEqual(self.story(self.fill(repo)), [1, 2, 2, 3])
        repo.write({"bench/work.c": TIMED_KERNEL.replace("(cost())", "(cost() + 100)")})
        self.assertEqual(self.story(self.fill(repo)), [1, 1.5, 1.5, 2])
        answer = self.fill(repo.write({"perfhunt.yaml": config(flags="-DEXTRA=700")}))
        self.assertEqual((self.story(answer), counts(answer)), ([1, 1.5, 1.5, 4], [1, 3, 0, 0]))
        repo.write({"perfhunt.yaml": config(flags="-DEXTRA=700") + "thresholds: {work: 5}\n", "NOTES": "b"})
        self.assertEqual(counts(self.fill(repo)), [0, 0, 0, 4])

    def test_failures_are_stored_in_the_series_of_each_case(self):
        repo = self.history("broken", "*(volatile int *)0", 200)
        repo.write({"bench/work.c": TIMED_KERNEL.replace("PH_LOOP", "PH_SWEEP(n, 1, 2); PH_LOOP")})
        self.assertEqual(self.story(self.fill(repo), "work/n=2"), [1, "build-failed", "crashed", 2])
        self.assertEqual(repo.rows("SELECT count(*) FROM series"), [(2,)])

    def test_builds_are_tried_again_once_an_end_is_mended(self):
        repo = self.history("NS", "2 * NS")
        self.assertEqual(self.story(self.fill(repo)), [1, "build-failed", "build-failed"])
        repo.write({"perfhunt.yaml": config(compat="-DNS=300")})
        self.assertEqual(self.story(self.fill(repo)), [1, 3, 6])

    def test_a_kernel_that_the_anchor_lacks_gets_its_own(self):
        young = {"bench/young.c": kernel("young()", "young", "int young(void);")}
        repo = self.history(200, {"src/young.c": "int young(void) { return 7; }", **young})
        repo.commit({"src/young.c": "int young(void) { return 21; }"})
        answer = self.fill(repo)
        self.assertEqual(self.story(answer, "young"), ["build-failed", "build-failed", 1, 3])
        self.assertEqual(self.story(answer), [1, 2, 2, 2])
        self.assertEqual(counts(self.fill(repo)), [0, 0, 0, 8])

    def test_results_must_agree_across_variants_but_not_across_commits(self):
        repo = self.history(200, "200 + (V == 3)")
        repo.write({"bench/work.c": TIMED_KERNEL.replace("} }", "} PH_RESULT(cost()); }")})
        answer = self.fill(repo, *(f"--flags=-DV={v}" for v in (1, 2, 3)))
        self.assertEqual(self.story(answer), [1] * 3 + [2] * 5 + ["wrong-result"])

    def test_a_sample_is_spread_and_a_long_range_is_whole(self):
        repo = self.history()
        script = "".join(f"commit refs/heads/main\ncommitter A <a@example.com> {i} +0000\ndata 0\n"
                         + "from v1\n" * (i == 0)
                         + f"M 644 inline src/cost.c\ndata <<END\n{cost(100 + i // 200 * 100)}END\n" for i in range(300))
        subprocess.run(["git", "fast-import", "--quiet"], input=script, text=True, cwd=repo.path, check=True)
        ids = repo.git("rev-list", "--reverse", "HEAD").split()
        self.assertEqual([cell["commit"] for cell in self.fill(repo, "--sample=3")["cells"]], ids[::100])
        answer = self.fill(repo)
        self.assertEqual((self.story(answer), counts(answer)), ([1] * 201 + [2] * 100, [0, 297, 0, 4]))

    def test_merged_branches_are_filled_in_unless_left_out(self):
        repo = self.history()
        repo.git("checkout", "-qb", "side")
        repo.commit({"src/cost.c": cost(200)})
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
        self.assertEqual(self.story(self.fill(repo, "--first-parent")), [1, 2])
        self.assertEqual(self.story(self.fill(repo)), [1, 2, 2])

    def test_trees_too_large_to_build_together(self):
        cpus = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cpus)})
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        repo = self.history({f"docs/{number}": "" for number in range(2100)}, 200, {"NOTES": "a"}, 300, 200, 400)
        self.assertEqual(self.story(self.fill(repo)), [1, 1, 2, 2, 3, 2, 4])

    def test_neighbours_with_one_source_follow_their_own_headers(self):
        source = {"src/cost.c": '#include "ns.h"\n' + cost("NS"), "src/ns.h": "#define NS 100"}
        headers = [{"src/ns.h": f"#define NS {ns}"} for ns in (200, 300, "300 /**/", "nonsense", 200, 500)]
        shadow = {"src/ns.h": None, "include/ns.h": "#define NS 600"}, {"src/ns.h": "#define NS 700"}
        repo = self.history(source, *headers, {"NOTES": "a"}, *shadow, include="include")
        self.assertEqual(self.story(self.fill(repo)), [1, 1, 2, 3, 3, "build-failed", 2, 5, 5, 6, 7])

    def test_an_interrupted_fill_goes_on(self):
        repo = self.history(200, 300, "({ for (volatile int forever = 1; forever;); 1; })", 400)
        # With one CPU the batches start from a single commit, on any machine.
        command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), PERFHUNT, "matrix", "--rev", "v1..HEAD", *ONE]
        with subprocess.Popen(command, cwd=repo.path, env=repo.env, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if "commit 4 of 5" in line)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(HANG_SECONDS), -signal.SIGINT)
        answer = self.fill(repo, "--timeout=1")
        self.assertEqual((self.story(answer), counts(answer)), ([1, 2, 3, "timed-out", 4], [1, 0, 1, 3]))

    def test_mistakes_are_named(self):
        repo = self.history(200)
        for arguments, cause in (
            (["--rev", "HEAD..v1"], "write v1..HEAD"),
            (["--rev", "v2..HEAD"], "unknown revision 'v2'"),
            (["--rev", "v1..HEAD", "--sample=0"], "--sample takes"),
            (["--sample=5"], "--rev v1.0..HEAD"),
            (["--anchor=v7"], "--anchor: unknown revision"),
        ):
            self.assertIn(cause, repo.run("matrix", *arguments, status=2).err)
        self.assertEqual(repo.json("matrix", "--rev", "v1..HEAD", "--dry-run")["commits"], 2)
        self.assertFalse(repo.store.exists())
        self.assertIn("unknown kernel", repo.run("matrix", "--rev", "v1..HEAD", "-k", "wrok", status=2).err)


class Anchors(FillCase):
    def anchored(self, *changes):
        return self.history(*changes).write({"perfhunt.yaml": config() + "anchor: v1\n"})

    def test_the_machines_speed_cancels_out(self):
        repo = self.anchored(200, 300)
        repo.write({"bench/work.c": kernel('cost() * atoi(getenv("LOAD"))', head="#include <stdlib.h>\nint cost(void);")})
        (calm,) = repo.cells("--rev", "HEAD~", *ONE, env={"LOAD": "1"})
        (busy,) = repo.cells(*ONE, env={"LOAD": "5"})
        self.assertEqual([(round(c["ns"]), round(c["ratio_to_anchor"], 3)) for c in (calm, busy)], [(200, 2), (1500, 3)])
        own = repo.rows(f"SELECT ratio_to_anchor FROM timings WHERE commit_id = '{self.ids[0]}'")
        self.assertEqual(own, [(1,), (1,)])
        later = self.fill(repo, span="HEAD~..HEAD", env={"LOAD": "2"})
        self.assertEqual((self.story(later), counts(later)), ([2, 3], [0, 1, 0, 1]))

    def test_each_variant_has_its_own_anchor_build(self):
        repo = self.anchored("100 * V")
        cells = repo.cells("--flags=-DV=2", "--flags=-DV=3", *ONE)
        self.assertEqual([round(cell["ratio_to_anchor"], 3) for cell in cells], [2, 3])
        self.assertRegex(repo.run("matrix", "--flags=-DV=2", *ONE).out, r"vs anchor\n.* best +2\.00x\n$")
        self.assertIsNone(repo.cells("--flags=-DV=2", "--anchor=", *ONE)[0]["ratio_to_anchor"])

    def test_a_kernel_that_the_anchor_lacks_is_still_timed(self):
        repo = self.anchored({"src/young.c": "int young(void) { return 7; }"})
        repo.write({"bench/young.c": kernel("young()", "young", "int young(void);")})
        answer = repo.json("matrix", *ONE)
        self.assertEqual(
            [(cell["kernel"], round(cell["ns"]), cell["ratio_to_anchor"]) for cell in answer["cells"]],
            [("work", 100, 1), ("young", 7, None)],
        )
        self.assertIn("does not run at the anchor", answer["surprises"][0]["text"])
