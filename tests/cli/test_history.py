"""perfhunt history."""

import re
import shlex
import sqlite3
from contextlib import closing

from support import CC, Case, Repo, config, cost, kernel, timed_project

ONE = ("--target", "native")

# The variable is inherited, so it stands for the machine: no identity knows of it.
DRIFTING = kernel('cost() * atoi(getenv("SLOWNESS"))', head="#include <stdlib.h>\nint cost(void);")


class HistoryCase(Case):
    def history(self, *changes):
        """A repository whose first commit, v1, takes 100 ns; then a commit for each time, or for None, a note."""
        repo = self.repo()
        self.ids = [repo.commit(timed_project(100), tag="v1")]
        for change in changes:
            self.add(repo, change)
        return repo

    def add(self, repo, change):
        files = {"NOTES": str(len(self.ids))} if change is None else {"src/cost.c": cost(change)}
        self.ids.append(repo.commit(files, f"Change {len(self.ids)}"))

    def fill(self, repo, *options, span="v1..HEAD", **keys):
        repo.run("matrix", "--rev", span, *ONE, *options, **keys)
        return repo

    def steps(self, repo, *options):
        """(which commit, ratio) for each step, the worst first."""
        return [(self.ids.index(s["commit"]), round(s["ratio"], 2)) for s in repo.json("history", *options)["steps"]]

    def edit_store(self, repo, script):
        with closing(sqlite3.connect(repo.store)) as database:
            database.executescript(script)


class Steps(HistoryCase):
    def test_a_step_is_shown_and_its_command_settles_it(self):
        repo = self.fill(self.history(None, None, 300, None))
        answer = repo.json("history")
        (series,), (step,) = answer["series"], answer["steps"]
        self.assertEqual([point["commit"] for point in series["points"]], self.ids)
        self.assertEqual([round(point["value"]) for point in series["points"]], [100, 100, 100, 300, 300])
        self.assertEqual((step["kernel"], step["commit"], step["basis"]), ("work", self.ids[3], "anchor"))
        self.assertAlmostEqual(step["ratio"], 3, 3)
        text = repo.run("history").out
        self.assertRegex(text, r"work .* 5 +▁▁▁██ +100 ns +300 ns")
        self.assertRegex(text, rf"{self.ids[3][:10]}  Change 3\n.*3\.0x slower, 100 ns → 300 ns\n +perfhunt bisect ")
        (culprit,) = repo.json(*shlex.split(step["command"])[1:])["culprits"]
        self.assertEqual(culprit["commit"], self.ids[3])
        self.assertEqual(self.steps(repo), [(3, 3)])

    def test_slowdowns_that_stand_come_first(self):
        repo = self.fill(self.history(None, 900, None, 100, None, 150, None, 450, None))
        self.assertEqual(self.steps(repo), [(8, 3), (6, 1.5), (2, 9), (4, 0.11)])
        steps = repo.json("history")["steps"]
        self.assertEqual([step["undone"] for step in steps], [False, False, True, False])
        self.assertEqual(repo.json(*shlex.split(steps[3]["command"])[1:])["culprits"][0]["commit"], self.ids[4])
        self.assertEqual(self.steps(repo, f"{self.ids[4]}..{self.ids[7]}"), [(6, 1.5)])
        self.assertEqual(self.steps(repo, "--rev", self.ids[3]), [(2, 9)])

    def test_a_step_among_commits_that_were_not_timed_blames_none(self):
        repo = self.fill(self.history(None, "broken", "200 + broken", 200, None))
        (step,) = repo.json("history")["steps"]
        self.assertEqual((step["previous"], step["commit"], step["candidates"]), (self.ids[1], self.ids[4], 3))
        text = repo.run("history").out
        self.assertIn("▁▁××██", text)
        self.assertIn(f"{self.ids[1][:10]}..{self.ids[4][:10]}  one of 3 commits", text)
        self.assertNotIn("Change 4", text)

    def test_a_failed_build_shows_in_each_case(self):
        repo = self.history()
        sweep = "int n = PH_SWEEP(n, 1, 2); PH_LOOP { PH_ELAPSED_NS(n * cost()); }"
        repo.write({"bench/work.c": f"#include <perfhunt.h>\nint cost(void);\nPH_KERNEL(work) {{ {sweep} }}\n"})
        for change in (100, "broken", 100):
            self.add(repo, change)
            repo.run("matrix", *ONE, status=None)
        stories = {s["kernel"]: [p.get("status") for p in s["points"]] for s in repo.json("history")["series"]}
        self.assertEqual(stories, dict.fromkeys(["work/n=1", "work/n=2"], [None, "build-failed", None]))

    def test_thresholds(self):
        repo = self.fill(self.history(None, 110, None))
        self.assertEqual((self.steps(repo), self.steps(repo, "--threshold", 20)), ([(2, 1.1)], []))
        repo.write({"perfhunt.yaml": config() + "thresholds:\n  wo*: 20%\n"})
        self.assertIn("No step", repo.run("history").out)
        (step,) = repo.json("history", "--threshold", 5)["steps"]
        self.assertEqual(repo.json(*shlex.split(step["command"])[1:])["verdict"], "found")

    def test_the_command_names_the_kernel_file_and_the_environment(self):
        repo = self.repo()
        repo.commit({"cost.h": "#define NS 100"}, tag="v1")
        slow = repo.commit({"cost.h": "#define NS 300"})
        repo.write({"k.c": kernel("NS", head='#include "cost.h"')})
        self.fill(repo, "--again", "k.c", "--cc", CC, "--flags", "-O1 -g", "--env", "A=b c")
        (step,) = repo.json("history")["steps"]
        (culprit,) = repo.json(*shlex.split(step["command"])[1:])["culprits"]
        self.assertEqual(culprit["commit"], slow)
        self.assertEqual(repo.rows("SELECT count(*) FROM series"), [(1,)])

    def test_the_command_repeats_a_suite_from_the_command_line(self):
        repo = self.repo()
        self.ids = [repo.commit({"said": f"a b: {ms} ms\n"}) for ms in (10, 10, 30, 30)]
        pattern = r"(?<kernel>.+): (?<value>\d+) (?<unit>ms)"
        repo.run("matrix", "--rev", "HEAD~3..", "--run", "cat said", f"--pattern={pattern}")
        self.assertEqual(self.steps(repo), [(2, 3)])
        (step,) = repo.json("history")["steps"]
        self.assertEqual(repo.json(*shlex.split(step["command"])[1:])["culprits"][0]["commit"], self.ids[2])

    def test_compare_and_bisect_leave_steps(self):
        repo = self.history(None, 200, None, None)
        repo.run("compare", "v1", "HEAD", status=1)
        self.assertEqual([(s["basis"], s["candidates"]) for s in repo.json("history")["steps"]], [("duel", 4)])
        repo.run("bisect", "v1", "HEAD")
        self.assertEqual(self.steps(repo), [(2, 2)])

    def test_an_exact_metric_has_its_own_series(self):
        repo = self.history(None)
        self.ids.append(repo.commit({"src/cost.c": "volatile int v;\n" + cost(" + ".join(["100"] + ["v"] * 200))}))
        self.fill(self.fill(repo), "--metric", "code-size")
        (step,) = repo.json("history")["steps"]
        self.assertEqual((step["metric"], step["commit"], step["basis"]), ("code-size", self.ids[2], "exact"))
        self.assertRegex(repo.run("history").out, r"work \(code-size\) .* larger")


class Graphs(HistoryCase):
    def test_a_merge_is_not_blamed_for_its_branch(self):
        repo = self.history()
        repo.git("checkout", "-qb", "topic")
        for change in (None, 400):
            self.add(repo, change)
        repo.git("checkout", "-q", "main")
        for number in range(4):
            self.ids.append(repo.commit({"README": str(number)}))
        repo.git("merge", "-q", "topic")
        self.ids.append(repo.git("rev-parse", "HEAD"))
        self.add(repo, None)
        self.assertEqual(self.steps(self.fill(repo)), [(2, 4)])
        self.assertIn(" ▁▁▁▁▁██ ", repo.run("history").out)

    def test_one_commit_does_not_answer_for_two(self):
        repo = self.history()
        repo.git("checkout", "-qb", "topic")
        for change in (150, 180):
            self.add(repo, change)
        repo.git("checkout", "-q", "main")
        for number in range(3):
            repo.commit({"README": str(number)})
        repo.git("merge", "-q", "topic")
        (step,) = self.fill(repo).json("history")["steps"]
        self.assertEqual((round(step["ratio"], 2), step["candidates"]), (1.8, 3))

    def test_another_branch_stays_out(self):
        repo = self.history(None)
        repo.git("checkout", "-qb", "topic")
        self.add(repo, 500)
        self.fill(repo).git("checkout", "-q", "main")
        self.assertEqual((self.steps(repo), self.steps(repo, "topic")), ([], [(2, 5)]))
        self.assertIn("1 timed commit is not in this history", repo.run("history").out)

    def test_order_is_not_that_of_dates_or_runs(self):
        repo = self.history()
        for change in (None, 200, None):
            repo.clock -= 600
            self.add(repo, change)
        self.fill(self.fill(repo, span="HEAD~..HEAD"))
        self.assertEqual([point["commit"] for point in repo.json("history")["series"][0]["points"]], self.ids)
        self.assertEqual(self.steps(repo), [(2, 2)])

    def test_a_shallow_clone_or_none_goes_by_dates(self):
        repo = self.fill(self.history(None, 200, None, None))
        repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), self.scratch / "shallow")
        for place in (Repo(self.scratch / "shallow", self.env), self.folder()):
            self.assertEqual(self.steps(place, "--db", repo.store), [(2, 2)])


class NoCommitsDoing(HistoryCase):
    def nightly(self, nights, anchor=""):
        """Times the work tree after each (ns, how slow the machine is, host)."""
        repo = self.history()
        self.ids = [repo.commit({"bench/work.c": DRIFTING}, tag="v2")]
        repo.write({"perfhunt.yaml": config() + anchor})
        for ns, slowness, host in nights:
            self.add(repo, ns)
            repo.run("matrix", *ONE, env={"PERFHUNT_HOST": host, "SLOWNESS": str(slowness)})
        return repo

    def test_an_anchor_takes_the_machine_out(self):
        repo = self.nightly([(100, 1, "ci"), ("99 + 1", 4, "ci"), (100, 4, "ci"), (200, 2, "ci")], "anchor: v2\n")
        self.assertEqual(self.steps(repo), [(4, 2)])

    def test_without_one_only_another_program_can_step(self):
        repo = self.nightly([(100, 1, "ci")] * 3 + [(100, 3, "ci")] * 3 + [(900, 3, "ci")] * 3)
        self.assertEqual(self.steps(repo), [(7, 9)])
        self.assertIn("may be the machine", repo.run("history").out)

    def test_a_bisect_dismisses_what_the_machine_did(self):
        repo = self.nightly([(100, 1, "ci"), (101, 4, "ci")])
        (step,) = repo.json("history")["steps"]
        repo.run(*shlex.split(step["command"])[1:], status=1, env={"PERFHUNT_HOST": "ci", "SLOWNESS": "2"})
        self.assertEqual(self.steps(repo), [])

    def test_another_host(self):
        repo = self.nightly([(100, 1, "old"), (101, 1, "old"), (102, 5, "new"), (103, 5, "new")])
        answer = repo.json("history")
        changes = [(c["kind"], c["commit"]) for series in answer["series"] for c in series["changes"]]
        self.assertEqual((answer["steps"], changes), ([], [("host", self.ids[3])]))
        self.assertRegex(repo.run("history").out, r"the host changed from old .* to new")
        self.assertEqual([series["host"] for series in repo.json("history", "--host", "new")["series"]], ["new"])

    def test_another_compiler(self):
        repo = self.nightly([(100, 1, "ci")] * 3)
        self.edit_store(repo, "UPDATE variant SET cc_version = '0.9'")
        for _ in range(3):
            self.add(repo, 500)
            repo.run("matrix", *ONE, env={"PERFHUNT_HOST": "ci", "SLOWNESS": "1"})
        answer = repo.json("history")
        (change,) = answer["series"][0]["changes"]
        self.assertEqual((answer["steps"], change["kind"], change["commit"]), ([], "compiler", self.ids[4]))
        self.assertRegex(repo.run("history").out, r"▁▁▁│███(?s:.*)the compiler changed from 0\.9 to \w")

    def changes(self, repo):
        (series,) = repo.json("history", "-k", "work")["series"]
        return [(change["kind"], self.ids.index(change["commit"])) for change in series["changes"]]

    def edit_kernel(self, repo):
        repo.write({"bench/work.c": kernel("5 * cost()", head="int cost(void);")})

    def test_an_edited_kernel(self):
        repo = self.history(None, None)
        repo.run("matrix", "--rev", "HEAD~", *ONE)
        self.edit_kernel(repo)
        repo.run("matrix", "--rev", "HEAD", *ONE)
        self.assertEqual((self.steps(repo), self.changes(repo)), ([], [("benchmark", 2)]))
        self.assertRegex(repo.run("history").out, r"▁│█(?s:.*)the benchmark's files or settings changed")

    def test_a_kernel_edited_between_two_comparisons(self):
        repo = self.history(101, 102, 103)
        repo.run("compare", "v1", "HEAD~2", "--threshold", 5)
        self.edit_kernel(repo)
        repo.run("compare", "HEAD~", "HEAD", "--threshold", 5)
        self.assertEqual((self.steps(repo), self.changes(repo)), ([], [("benchmark", 2)]))

    def test_another_build_command(self):
        repo = self.repo()
        self.ids = [repo.commit({"NOTES": str(number)}) for number in range(2)]
        for commit, ms in zip(self.ids, (10, 50)):
            repo.run("matrix", "--rev", commit, "--build", f"echo work {ms} ms >said", "--run", "cat said",
                     r"--pattern=(?<kernel>\w+) (?<value>\d+) (?<unit>ms)")
        self.assertEqual((self.steps(repo), self.changes(repo)), ([], [("benchmark", 1)]))

    def test_the_newer_benchmark_is_shown_and_the_older_keeps_its_steps(self):
        repo = self.fill(self.history(None, 200, None, None))
        self.edit_kernel(repo)
        self.fill(repo, "--sample", 1)
        self.assertEqual([round(p["value"]) for p in repo.json("history")["series"][0]["points"]], [500, 1000])
        self.assertEqual(self.steps(repo), [(2, 2)])

    def test_an_unrelated_kernel_hides_no_step(self):
        repo = self.nightly([(100, 1, "ci")] * 2, "anchor: v2\n")
        repo.write({"bench/more.c": kernel(50, "rest")})
        self.add(repo, 300)
        repo.run("matrix", *ONE, env={"PERFHUNT_HOST": "ci", "SLOWNESS": "1"})
        self.assertEqual((self.steps(repo), self.changes(repo)), ([(3, 3)], []))


class Manners(HistoryCase):
    def test_an_empty_store_says_how_to_fill_it(self):
        repo = self.history()
        self.assertIn("perfhunt matrix", repo.run("history", status=2).err)
        self.assertFalse(repo.store.exists())
        repo.run("matrix", "-k", "nothing", status=2)
        self.assertIn("perfhunt matrix --rev", repo.run("history", status=2).err)

    def test_filters_and_mistakes(self):
        repo = self.history(None)
        repo.write({"bench/more.c": kernel(50, "rest")})
        repo.run("matrix", "--rev", "v1..HEAD", "--flags=-O1", "--flags=-O2")
        chosen = repo.json("history", "-k", "^wor", "--flags=-O1", "--target", "default,none", "--cc", f"{CC},other")
        self.assertEqual([(s["kernel"], s["flags"], s["target"]) for s in chosen["series"]], [("work", "-O1", "")])
        for arguments, message in [
            (["-k", "wrok"], "did you mean 'work'"),
            (["-k", "("], "regular expression"),
            (["--flags=-O3"], "there are: -O1, -O2"),
            (["--cc", ","], "--cc needs a value"),
            (["work"], "-k chooses kernels"),
            (["v1", "HEAD"], "one range"),
            (["v9..HEAD"], "v9"),
            (["--threshold", "x"], "--threshold"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, repo.run("history", *arguments, status=2).err)

    def test_names_mean_what_they_do_when_measuring(self):
        repo = self.history(None)
        repo.run("matrix", "--rev", "v1..HEAD", "--target", "default", "--host", "local")
        repo.run("compare", "v1 target=default", "HEAD target=")
        (series,) = repo.json("history", "--target", "default", "--host", "local")["series"]
        self.assertEqual(([round(point["value"]) for point in series["points"]], series["target"]), ([100, 100], ""))
        self.assertEqual(repo.rows("SELECT count(*) FROM series"), [(1,)])
        self.edit_store(repo, f"UPDATE kernel SET name = '{'a' * 50}'")
        self.assertIn("backtracks", repo.run("history", "-k", r"^(\w+\w*)*(?=\d)\W|a", status=2).err)

    def test_what_never_worked_comes_last(self):
        repo = self.fill(self.history(None))
        repo.run("matrix", "--target", "amistake", status=2)
        self.assertRegex(repo.run("history").out, r"native .*\n.*amistake")

    def test_uncommitted_work_is_no_commit(self):
        repo = self.fill(self.history(None, None))
        repo.write({"src/cost.c": cost(900)}).run("matrix", *ONE)
        self.assertEqual({round(p["value"]) for p in repo.json("history")["series"][0]["points"]}, {100})
        folder = self.folder({"k.c": kernel(70)})
        folder.run("matrix", "k.c", "--cc", CC, *ONE)
        self.assertRegex(folder.run("history").out, r"work .* not committed +70\.0 ns")

    def test_names_stay_text(self):
        repo = self.history(None)
        repo.commit({"src/cost.c": cost(300)}, "Clear \033[2J the \"screen\"")
        name = "a\033[2J'$(b)\"[é"
        self.edit_store(self.fill(repo), f"UPDATE kernel SET name = CAST(x'{name.encode().hex()}' AS TEXT)")
        text = repo.run("history").out
        self.assertNotIn("\033", text)
        (step,) = repo.json("history")["steps"]
        self.assertEqual((step["kernel"], step["subject"]), (name, "Clear \033[2J the \"screen\""))
        self.assertIn(step["command"], text)
        words = shlex.split(step["command"])
        self.assertTrue(re.search(words[words.index("-k") + 1].encode(), name.encode()))
