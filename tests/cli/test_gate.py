"""perfhunt compare as a gate: merge bases, kernels that come, go or break, thresholds and Markdown."""

import re
import subprocess
from pathlib import Path

from support import (CC, HANG_SECONDS, PERFHUNT, ROOT, TIMED_KERNEL, Case, Outcome, Repo, check, config, cost, kernel,
                     needs, timed_project)

GATE = ("compare", "main...HEAD")
OTHER = "int other(void);\nPH_KERNEL(other) { PH_LOOP { PH_ELAPSED_NS(other()); } }\n"
CRASH = "*(volatile int *)0"


def verdicts(answer):
    return {result["kernel"]: result["verdict"] for result in answer["results"]}


def broken(answer):
    return [(breakage["kernel"], breakage["status"]) for breakage in answer["broken"]]


class GateCase(Case):
    def topic(self, base, change, name="repo"):
        """A repository on a branch that makes `change` to a project with `base` added."""
        repo = self.repo({**timed_project(100), "bench/fine.c": kernel(5, "fine"), **base}, name)
        repo.git("checkout", "-qb", "topic")
        repo.commit(change)
        return repo


class MergeBase(GateCase):
    def diverged(self):
        """Since the fork, main has got faster, and the topic has only touched a note."""
        self.repo({"NOTES": "before the fork"}).commit()
        repo = self.topic({}, {"NOTES": "one"})
        repo.commit({"NOTES": "two"})
        repo.git("checkout", "-q", "main")
        repo.commit({"src/cost.c": cost(50)})
        repo.git("checkout", "-q", "topic")
        return repo

    def clone(self, repo, *options):
        repo.git("clone", "-q", *options, repo.path.as_uri(), self.scratch / "clone")
        return Repo(self.scratch / "clone", self.env)

    def test_what_main_has_gained_is_not_held_against_the_branch(self):
        repo = self.diverged()
        answer = repo.json(*GATE)
        self.assertEqual(answer["results"][0]["a"]["commit"], repo.git("merge-base", "main", "HEAD"))
        repo.run("compare", "main..HEAD", status=1)
        culprit = repo.commit({"src/cost.c": cost(200)})
        shown = repo.run("compare", "main...", "-k", "work", status=1).out
        self.assertIn("(the merge base with main)", shown)
        cure = re.search(r"Which commit: perfhunt (.*)", shown)[1].split()
        self.assertEqual(repo.json(*cure)["culprits"][0]["commit"], culprit)

    def test_a_shallow_clone_is_told_the_cure(self):
        clone = self.clone(self.diverged(), "--depth=1")
        message = clone.run("compare", "origin/main...HEAD", status=2).err
        self.assertIn("fetch-depth: 0", message)
        clone.git(*re.search(r"`git (fetch .*?)`", message)[1].split())
        clone.run("compare", "origin/main...HEAD")

    def test_a_shallow_clone_serves_if_it_holds_the_base(self):
        repo = self.diverged()
        clone = self.clone(repo, "--depth=1", "--no-single-branch")
        self.assertIn("git fetch --unshallow", clone.run("compare", "origin/main...HEAD", status=2).err)
        clone.git("fetch", "-q", "--depth=3")
        self.assertTrue((clone.path / ".git/shallow").exists())
        answer = clone.json("compare", "origin/main...HEAD")
        self.assertEqual(answer["results"][0]["a"]["commit"], repo.git("merge-base", "main", "HEAD"))

    def test_no_history_in_common(self):
        repo = self.repo(timed_project())
        repo.git("checkout", "-q", "--orphan", "alone")
        repo.commit()
        self.assertIn("no commit in common", repo.run(*GATE, status=2).err)


class Breakage(GateCase):
    def test_each_way_of_breaking_fails(self):
        checked = TIMED_KERNEL.replace("} }", "} PH_RESULT(cost() > 1); }")
        ways = {
            "build-failed": "nonsense",
            "crashed": CRASH,
            "timed-out": "({ for (volatile int forever = 1; forever;); 1; })",
            "wrong-result": "1",
        }
        for status, expression in ways.items():
            with self.subTest(status):
                repo = self.topic({"bench/work.c": checked}, {"src/cost.c": cost(expression)}, status)
                self.assertEqual(broken(repo.json(*GATE, "--timeout=1", status=1)), [("work", status)])

    def test_what_was_broken_before_passes(self):
        repo = self.topic({"src/cost.c": cost(CRASH)}, {"NOTES": "one"})
        answer = repo.json(*GATE)
        self.assertEqual(broken(answer), [])
        self.assertIn("work at B", " ".join(answer["notes"]))
        repo.run(*GATE, "-k", "work", status=2)
        repo.commit({"src/cost.c": cost(100)})
        repo.run(*GATE)
        self.assertIn("nothing could be compared", repo.run(*GATE, "-k", "work", status=2).err)

    def test_breaking_the_kernel_file_itself_fails(self):
        repo = self.topic({}, {"bench/work.c": TIMED_KERNEL + "nonsense"})
        self.assertIn("Newly broken: work (build-failed)", repo.run(*GATE, status=1).out)

    def test_a_new_kernel_that_crashes_fails(self):
        repo = self.topic({}, {"bench/young.c": kernel(CRASH, "young")})
        self.assertEqual(broken(repo.json(*GATE, status=1)), [("young", "crashed")])


class Roster(GateCase):
    WITH_OTHER = {"bench/work.c": TIMED_KERNEL + OTHER, "src/other.c": "int other(void) { return 7; }"}

    def test_a_new_kernel_of_a_new_function(self):
        repo = self.topic({}, self.WITH_OTHER)
        answer = repo.json(*GATE)
        self.assertEqual((answer["new"], answer["removed"]), (["other"], []))
        self.assertEqual(verdicts(answer), {"fine": "same", "work": "same"})
        self.assertIn("New kernels: other", repo.run(*GATE, "-k", "other").out)
        self.assertEqual(repo.json("compare", "main")["new"], ["other"])
        self.assertEqual(repo.json("compare", "HEAD", "main")["removed"], ["other"])

    def test_a_new_header_does_not_hide_the_files_other_kernels(self):
        text = TIMED_KERNEL + '#include "../src/other.h"\n' + OTHER
        repo = self.topic({}, {**self.WITH_OTHER, "bench/work.c": text, "src/other.h": "", "src/cost.c": cost(200)})
        answer = repo.json(*GATE, status=1)
        self.assertEqual((answer["new"], verdicts(answer)), (["other"], {"fine": "same", "work": "slower"}))
        self.assertIn("own kernel file", " ".join(answer["notes"]))

    def test_a_removed_kernel_and_a_removed_file(self):
        repo = self.topic(self.WITH_OTHER, {"bench/work.c": TIMED_KERNEL, "src/other.c": None, "bench/fine.c": None})
        self.assertEqual(repo.json(*GATE)["removed"], ["fine", "other"])
        self.assertIn("Removed kernels: other\n", repo.run(*GATE, "-k", "work|other").out)

    def test_an_untracked_kernel_is_new_in_neither(self):
        repo = self.topic({}, {"NOTES": "one"}).write({"bench/mine.c": kernel(5, "mine")})
        self.assertEqual([repo.json("compare", end)["new"] for end in ("main...HEAD", "main")], [[], []])

    def test_many_identical_kernels_take_one_line(self):
        many = "".join(kernel(5, f"k{i}") for i in range(40))
        shown = self.topic({"bench/many.c": many}, {"src/cost.c": cost(200)}).run(*GATE, status=1).out
        self.assertIn("41 more are the same", shown)
        self.assertNotIn("k17", shown)
        repo = self.topic({}, {"bench/many.c": many}, "added")
        self.assertRegex(repo.run(*GATE).out, r"New kernels: (k\d+, ){7}k\d+ and 32 more")


class Thresholds(GateCase):
    SWEPT = TIMED_KERNEL.replace("PH_LOOP", "PH_SWEEP(n, 1, 2); PH_LOOP")

    def with_thresholds(self, lines):
        base = {"perfhunt.yaml": f"{config()}thresholds:\n{lines}", "bench/work.c": self.SWEPT}
        return self.topic(base, {"src/cost.c": cost(110)})

    def test_the_closest_name_counts_and_the_option_outranks_all(self):
        repo = self.with_thresholds("  '*': 1\n  work/n=2: 5%\n  work: 20\n  wrok: 3\n")
        answer = repo.json(*GATE, status=1)
        self.assertEqual(
            {result["kernel"]: (result["threshold"], result["verdict"]) for result in answer["results"]},
            {"fine": (0.01, "same"), "work/n=1": (0.2, "same"), "work/n=2": (0.05, "slower")},
        )
        self.assertIn("The threshold for 'wrok' matches no kernel here.", answer["notes"])
        repo.run(*GATE, "--threshold=15")

    def test_bisect_takes_them_too(self):
        repo = self.with_thresholds("  w*: 20%\n")
        self.assertEqual(repo.json("bisect", "main...HEAD", status=1)["verdict"], "none")
        self.assertEqual(repo.json("bisect", "main...HEAD", "--threshold=5")["verdict"], "found")

    def test_mistakes_are_named(self):
        for text, cause in {"5": "must hold lines", "{a: lots}": "percentage", "{a: 0.05}": "write 5 for 5%"}.items():
            folder = self.folder({"perfhunt.yaml": f"{config()}thresholds: {text}\n"})
            self.assertRegex(folder.run("matrix", status=2).err, rf"perfhunt\.yaml:7: .*{cause}")


class Markdown(GateCase):
    def test_the_worst_comes_first_and_text_stays_text(self):
        change = {"src/cost.c": cost(200), "bench/young.c": kernel(5, "young", "#error <b>|@all"), "bench/fine.c": None}
        repo = self.topic({"bench/calm.c": kernel(5, "calm")}, change)
        comment = repo.run(*GATE, "--markdown", "--flags=-DA='<i>|*'", status=1).out
        self.assertTrue(comment.startswith("### perfhunt: 1 slower, 1 newly broken\n"), comment)
        rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in comment.splitlines() if line.startswith("| ")]
        self.assertEqual({len(row) for row in rows}, {7})
        self.assertEqual(
            [(row[0].strip(), row[6].strip()) for row in rows if CC in row[1]],
            [("young", "**broken**"), ("work", "**slower**"), ("calm", "same")],
        )
        self.assertIn("**Removed kernels**\n\n- fine\n", comment)
        self.assertNotRegex(comment.split("```")[0], "<b>|<i>|@all")
        repo.run(*GATE, "--markdown", "--json", status=2)


class Recipes(GateCase):
    """Runs the commands of docs/ci.md in clones, with the variables that the services would set."""

    def recipe(self, name):
        return re.search(rf"```yaml\n(# \.{name}.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]

    def scripts(self, job):
        """What GitHub's step and GitLab's job of that name run."""
        step = re.search(rf"- name: {job}\n.*?run: \|\n((?: {{10}}[^\n]*\n)+)", self.recipe("github"), re.DOTALL)
        items = re.search(rf"\n{job.lower()}:\n.*?  script:\n((?:    - [^\n]*\n)+)", self.recipe("gitlab"), re.DOTALL)
        return {"github": step[1], "gitlab": items[1].replace("    - ", "")}

    def runner(self, origin, service, name):
        origin.git("clone", "-q", origin.path, self.scratch / service / name)
        return Repo(self.scratch / service / name, {
            **self.env,
            **dict(re.findall(r"(PERFHUNT_(?:HOST|DB)): (.*)", self.recipe(service))),
            "PATH": f"{Path(PERFHUNT).parent}:{self.env['PATH']}",
            "GITHUB_BASE_REF": "main",
            "GITHUB_STEP_SUMMARY": "summary.md",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        })

    def shell(self, runner, script, status=0):
        done = subprocess.run(["sh", "-ec", script], cwd=runner.path, env=runner.env, capture_output=True, text=True,
                              timeout=HANG_SECONDS, check=False)
        check(Outcome(done.returncode, done.stdout, done.stderr), status)

    def test_the_gates_pass_and_fail(self):
        origin = self.topic({}, {"NOTES": "one"})
        for ns, status, headline in (100, 0, "nothing is slower"), (200, 1, "1 slower"):
            origin.commit({"src/cost.c": cost(ns)})
            for service, script in self.scripts("Gate").items():
                runner = self.runner(origin, service, str(ns))
                self.shell(runner, script, status)
                self.assertIn(headline, (runner.path / "comment.md").read_text())

    def test_nightly_runs_on_new_runners_make_one_series(self):
        for service, script in self.scripts("Nightly").items():
            origin = self.repo(name=f"{service}-origin")
            settings = f"{config()}  target: native\nanchor: v1\n"
            origin.commit({**timed_project(100), "perfhunt.yaml": settings}, tag="v1")
            kept = {}
            for ns in 150, 300:
                origin.commit({"src/cost.c": cost(ns)})
                runner = self.runner(origin, service, str(ns)).write(kept)
                self.shell(runner, script)
                store = runner.env["PERFHUNT_DB"]
                self.assertRegex(self.recipe(service), rf"paths?: \[?{store}")
                kept = {store: (runner.path / store).read_bytes()}
            query = "SELECT DISTINCT series_id, round(ratio_to_anchor, 2) AS ratio FROM timings ORDER BY 2"
            self.assertEqual(runner.run("sql", "--csv", query).out.split()[1:], ["1,1", "1,1.5", "1,3"])

    @needs("actionlint")
    def test_the_github_workflow_is_sound(self):
        workflow = self.recipe("github")
        done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (0, ""))
