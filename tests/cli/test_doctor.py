"""perfhunt doctor."""

import os
import shutil

from support import CC, Case, needs_x86

QUICK = ("doctor", "--budget=0.2")


class Doctor(Case):
    def test_it_measures_whatever_the_folder_holds_and_stores_nothing(self):
        repo = self.repo({"perfhunt.yaml": "not: [valid"})
        answer = repo.json(*QUICK, "--cc", CC, "--target=native", env={"PERFHUNT_HOST": "runner"})
        self.assertEqual((answer["host"], answer["cpus"]), ("runner", len(os.sched_getaffinity(0))))
        self.assertEqual([row["kernel"] for row in answer["resolutions"]], ["arithmetic", "branches", "memory"])
        steady = answer["resolutions"][0]
        self.assertGreater(steady["ns"], 100)
        self.assertGreaterEqual(steady["timing_s"], 0.2)
        self.assertLessEqual({"governor", "quota", "steal", "siblings"}, {row["source"] for row in answer["noise"]})
        self.assertFalse(repo.store.exists())
        self.assertEqual(repo.git("status", "--porcelain"), "")

    @needs_x86
    def test_a_target_that_does_not_run_is_named_with_the_cause(self):
        shown = self.folder().run(*QUICK, "--cc", CC, "--target=x86-64,nonesuch").out
        self.assertRegex(shown, rf"\n  {CC} +\d.* x86-64\n")
        self.assertIn(f"{CC}, nonesuch target: {CC} does not know this target", shown)
        self.assertIn(f"with {CC} -O2 -march=x86-64", shown)

    def test_compilers_are_found_on_the_path_once_each(self):
        folder = self.folder({f"bin/{CC}-98": "#!/bin/sh\necho 'error: no licence' >&2; exit 1\n"})
        for name in CC, "as", "ld":
            (folder.path / "bin" / name).symlink_to(shutil.which(name))
        (folder.path / f"bin/{CC}-99").symlink_to(shutil.which(CC))
        env = {"PATH": str(folder.path / "bin")}
        compilers = folder.json(*QUICK, "--target=native", env=env)["compilers"]
        self.assertEqual(
            [(row["cc"], row["cxx"], row["targets"][0]["status"]) for row in compilers],
            [(CC, False, "ok"), (f"{CC}-98", False, "build-failed")],
        )
        outcome = folder.run(*QUICK, "--cc", f"{CC}-98", env=env, status=2)
        self.assertEqual(outcome.out.count("no licence"), 1)
        self.assertIn("no compiler here", outcome.err)

    def test_mistakes_are_named(self):
        for words, cause in {"--cc=gccc": "unknown compiler", "--budget=x": "seconds", "a.c": "options alone"}.items():
            self.assertIn(cause, self.folder().run("doctor", words, status=2).err)
