"""Bad input: each mistake is named, with the next step."""

import re
from pathlib import Path

from support import CC, Case, config, kernel, timed_project


class Mistakes(Case):
    def assert_refused(self, folder, arguments, *words):
        with self.subTest(arguments):
            outcome = folder.run(*arguments, status=2)
            self.assertEqual(outcome.out, "")
            for word in words:
                self.assertIn(word, outcome.err)

    def test_near_matches(self):
        repo = self.repo()
        repo.commit(timed_project(), tag="release-1.0")
        self.assert_refused(repo, ["compare", "relase-1.0"], "'relase-1.0'", "'release-1.0'")
        self.assert_refused(repo, ["matrix", "--cc", CC + "c"], f"'{CC}c'", f"'{CC}'")
        self.assert_refused(repo, ["matrix", "-k", "wrok"], "'wrok'", "'work'")
        self.assert_refused(repo, ["compare", "kernel=work", "kernel=wrok"], "'wrok'", "'work'")
        self.assert_refused(repo, ["matrix", "--suite", "mian"], "'mian'", "'main'")
        self.assert_refused(repo, ["matrix", "--treshold=5"], "--treshold", "threshold'")
        self.assert_refused(repo, ["compare", "tagret=native"], "'tagret", "'target")
        self.assert_refused(repo, ["matirx"], "'matirx'", "'matrix'")

    def test_bad_values(self):
        repo = self.repo(timed_project())
        for option in "--threshold=x", "--threshold=0.05", "--budget=-1", "--timeout=nan", "--seed=-1", "--env=NAME":
            self.assert_refused(repo, ["matrix", option], option.split("=")[0].lstrip("-"))
        self.assert_refused(repo, ["matrix", "-k", "("], "regular expression")
        self.assert_refused(repo, ["matrix", "--flags=-DA='b"], "quot")
        self.assert_refused(repo, ["matrix", "--cc="], "cc")
        self.assert_refused(repo, ["matrix", "absent.c"], "absent.c")
        self.assert_refused(repo, ["matrix", "HEAD"], "--rev")
        self.assert_refused(repo, ["compare"], "two points")
        self.assert_refused(repo, ["compare", "HEAD", "HEAD", "cc=gcc"], "one argument")
        self.assert_refused(repo, ["compare", "HEAD~5"], "HEAD~5")
        self.assert_refused(repo, ["compare", "HEAD", "host=elsewhere"], "elsewhere")

    def test_mistakes_in_the_configuration_have_a_line(self):
        repo = self.repo(timed_project())
        for keys, words in (
            ({"source": "x"}, ["perfhunt.yaml:5:", "'sources'"]),
            ({"kernels": "nowhere/*.c"}, ["perfhunt.yaml:", "nowhere/*.c"]),
            ({"data": "absent.txt"}, ["perfhunt.yaml:", "absent.txt"]),
        ):
            self.assert_refused(repo.write({"perfhunt.yaml": config(**keys)}), ["matrix"], *words)

    def test_nothing_to_time(self):
        folder = self.folder({"empty.c": "int x;\n", "a.c": kernel(1), "b.c": kernel(2)})
        self.assert_refused(folder, ["matrix"], "perfhunt init")
        self.assert_refused(folder, ["matrix", "empty.c", "--cc", CC], "PH_KERNEL")
        self.assert_refused(folder, ["matrix", "a.c", "b.c", "--cc", CC], "a.c", "b.c", "'work'")
        self.assert_refused(folder, ["compare", "v1", "v2", "a.c"], "not a git repository")

    def test_a_failed_build_shows_the_first_error_and_its_log(self):
        repo = self.repo({**timed_project(), "src/cost.c": "#warning old\nint cost(void) { return first + second; }\n"})
        out = repo.run("matrix", "--target", "native", status=2).out
        self.assertRegex(out, r"src/cost\.c:2:\d+: error: .*first")
        self.assertIn("second", Path(re.search(r"\(log: (.*)\)", out)[1]).read_text())

    def test_a_failed_link_names_the_symbol(self):
        repo = self.repo({**timed_project(), "src/cost.c": "int other;\n"})
        self.assertRegex(repo.run("matrix", "--target", "native", status=2).out, "undefined .*cost")

    def test_a_crash_shows_the_kernels_last_words(self):
        folder = self.folder({"k.c": kernel("(assert(1 > 2), 1)", head="#include <assert.h>")})
        self.assertIn("1 > 2", folder.run("matrix", "k.c", "--cc", CC, status=2).out)

    def test_a_program_that_is_no_compiler(self):
        (cell,) = self.repo(timed_project()).cells("--cc", "true", "--target", "native", status=2)
        self.assertIn("does not answer as gcc or clang", cell["detail"])

    def test_a_cache_that_cannot_be_made(self):
        repo = self.repo(timed_project())
        self.env["XDG_CACHE_HOME"] = str(repo.path / "perfhunt.yaml")
        self.assert_refused(repo, ["matrix"], "XDG_CACHE_HOME")


class HiddenCause(Case):
    def test_a_link_that_lacks_a_broken_source_names_its_error(self):
        folder = self.folder({**timed_project(), "src/cost.c": '#include "generated_cost.h"\n'})
        (cell,) = folder.cells("--target=", status=2)
        self.assertRegex(cell["detail"], "undefined reference.*cost.*generated_cost.h")


class Help(Case):
    def test_each_command_has_help_with_examples(self):
        folder = self.folder()
        usage = folder.run("--help").out
        commands = re.findall(r"(?m)^  (\w+) +[A-Z]", usage)
        self.assertLessEqual({"matrix", "compare", "bisect", "sql", "init", "cache"}, set(commands))
        for command in commands:
            self.assertRegex(folder.run(command, "--help").out, rf"(?s)Examples?:.*\n  perfhunt {command}")
        self.assertEqual(folder.run(status=2).err, usage)

    def test_help_for_a_command_may_be_asked_first(self):
        self.assertEqual(self.folder().run("help", "compare").out, self.folder().run("compare", "--help").out)

    def test_version(self):
        self.assertRegex(self.folder().run("--version").out, r"^perfhunt \d+\.\d+\.\d+\n$")
