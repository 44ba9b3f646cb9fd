"""Bisecting flags, targets, compilers, several axes at once, and --deep."""

import shutil
import unittest
from pathlib import Path

from support import CC, Case, cost, kernel, needs, needs_x86, timed_project

has_avx2 = unittest.skipUnless(" avx2" in Path("/proc/cpuinfo").read_text(), "needs a CPU with AVX2")

# The time is high only if the optimiser gets far enough to see a constant.
SLOW_IF_INLINED = "static int known(int x) { return __builtin_constant_p(x); }\n" + cost("200 * known(1) + 100")


def when(condition, slow=300):
    """A source whose cost() is `slow` if the preprocessor's condition holds, else 100."""
    return f"#if {condition}\n{cost(slow)}#else\n{cost(100)}#endif\n"


def wrapper(*flags):
    return f'#!/bin/sh\nexec {CC} {" ".join(flags)} "$@"\n'


class Flags(Case):
    def bisect(self, source, good, bad, *options, status=0):
        folder = self.folder({**timed_project(), "src/cost.c": source})
        return folder.json("bisect", f"flags={good}", f"flags={bad}", *options, status=status)

    def test_one_among_forty_takes_few_timed_points(self):
        # Every flag changes the program, so that none is spared as identical.
        salt = "".join(f"#ifdef F{i}\n    salt += {i + 1};\n#endif\n" for i in range(40))
        guilty = "#ifdef F26\n    return 300;\n#endif\n"
        source = f"volatile int salt;\nint cost(void) {{\n{salt}{guilty}    return 100;\n}}\n"
        answer = self.bisect(source, "-O1", "-O1 " + " ".join(f"-DF{i}" for i in range(40)))
        (culprit,) = answer["culprits"]
        self.assertEqual((answer["verdict"], culprit["flags"]), ("found", ["-DF26"]))
        self.assertAlmostEqual(culprit["ratio"], 3)
        self.assertEqual(culprit["cure"]["change"], "drop -DF26")
        self.assertLessEqual(answer["timed"], 16)

    def test_two_that_only_hurt_together_are_both_named(self):
        answer = self.bisect(when("defined B && defined E"), "-O1", "-O1 -DA -DB -DC -DD -DE -DF")
        self.assertEqual([culprit["flags"] for culprit in answer["culprits"]], [["-DB", "-DE"]])

    def test_two_that_hurt_apart_are_two_culprits(self):
        source = f"#ifndef A\n#define A 1\n#endif\n#ifndef C\n#define C 1\n#endif\n{cost('100 * A * C')}"
        answer = self.bisect(source, "-O1", "-O1 -DA=2 -DB -DC=5 -DD")
        self.assertEqual([culprit["flags"] for culprit in answer["culprits"]], [["-DC=5"], ["-DA=2"]])

    def test_a_removed_flag(self):
        (culprit,) = self.bisect(when("!defined FAST"), "-O1 -DA -DFAST", "-O1 -DB")["culprits"]
        self.assertEqual((culprit["flags"], culprit["removed"]), (["-DFAST"], ["-DFAST"]))

    def test_a_changed_flag_keeps_its_argument(self):
        (culprit,) = self.bisect(cost("N"), "-O1 -D N=100 -DA", "-O1 -DB -D N=400")["culprits"]
        self.assertEqual(culprit["flags"], ["-D N=400"])
        self.assertEqual(culprit["cure"]["change"], "use -D N=100 in place of -D N=400")

    def test_a_mixture_that_does_not_build_is_skipped_and_reported(self):
        source = "#if defined B && !defined D\n#error B needs D\n#endif\n" + when("defined C")
        answer = self.bisect(source, "-O1", "-O1 -DA -DB -DC -DD -DE")
        self.assertEqual([culprit["flags"] for culprit in answer["culprits"]], [["-DC"]])
        self.assertIn("B needs D", " ".join(answer["notes"]))

    def test_a_mixture_with_a_wrong_result_is_not_blamed(self):
        source = """\
            #include <perfhunt.h>
            #if defined B && !defined C
            enum { RESULT = 2, NS = 900 };
            #elif defined D
            enum { RESULT = 1, NS = 300 };
            #else
            enum { RESULT = 1, NS = 100 };
            #endif
            PH_KERNEL(work) { PH_LOOP { PH_ELAPSED_NS(NS); } PH_RESULT(RESULT); }
            """
        answer = self.folder({"k.c": source}).json("bisect", "flags=", "flags=-DA -DB -DC -DD", "--cc", CC, "k.c")
        self.assertEqual([culprit["flags"] for culprit in answer["culprits"]], [["-DD"]])
        self.assertIn("wrong-result", " ".join(answer["notes"]))

    def test_ends_that_are_the_same_give_none(self):
        answer = self.bisect(cost(100), "-O1", "-O1 -DA", status=1)
        self.assertEqual((answer["verdict"], answer["timed"]), ("none", 0))

    @needs("gcc")
    def test_a_level_is_spelled_out_as_its_flags(self):
        flag = "-fno-inline-functions-called-once"
        (culprit,) = self.bisect(SLOW_IF_INLINED, f"-O1 {flag}", f"-O2 {flag}", "--cc", "gcc")["culprits"]
        self.assertRegex(" ".join(culprit["flags"]), "^(-f|--param).*(inlin|ipa)")

    @needs("gcc")
    def test_a_level_whose_flags_do_not_add_up_says_so(self):
        answer = self.bisect(when("defined __OPTIMIZE_SIZE__"), "-O2", "-Os", "--cc", "gcc")
        self.assertEqual([culprit["flags"] for culprit in answer["culprits"]], [["-Os"]])
        self.assertIn("do not add up", " ".join(answer["notes"]))


@needs_x86
@has_avx2
class Targets(Case):
    def bisect(self, condition, good, bad, cc):
        folder = self.folder({**timed_project(), "src/cost.c": when(condition)})
        return folder.json("bisect", f"target={good}", f"target={bad}", "--cc", cc)["culprits"]

    @needs("gcc", "clang")
    def test_the_feature_is_named_and_not_one_that_implies_it(self):
        for cc in ("gcc", "clang"):
            with self.subTest(cc):
                (culprit,) = self.bisect("defined __AVX__", "x86-64", "native", cc)
                self.assertEqual((culprit["flags"], culprit["cure"]["change"]), (["-mavx"], "add -mno-avx"))
                self.assertAlmostEqual(culprit["cure"]["ratio"], 1 / 3)

    def test_a_lost_feature(self):
        (culprit,) = self.bisect("!defined __AVX2__", "x86-64-v3", "x86-64", CC)
        self.assertEqual(culprit["flags"], ["-mno-avx2"])

    @needs("gcc")
    def test_the_tuning(self):
        (culprit,) = self.bisect("defined __tune_haswell__", "x86-64", "haswell", "gcc")
        self.assertEqual(culprit["flags"], ["-mtune=haswell"])


class Compilers(Case):
    def test_a_folder_of_builds_is_searched_in_order(self):
        nightlies = {f"nightly/{day}/bin/cc": wrapper(f"-DDAY={day}") for day in range(1, 13)}
        folder = self.folder({**timed_project(), "src/cost.c": when("DAY >= 10"), **nightlies})
        answer = folder.json("bisect", "cc=nightly/1/bin/cc", "cc=nightly/12/bin/cc", "--cc", "nightly")
        self.assertEqual([culprit["cc"] for culprit in answer["culprits"]], ["nightly/10/bin/cc"])

    def test_installed_releases_between_the_ends_are_found(self):
        real = shutil.which(CC)
        script = '#!/bin/sh\ncase "$*" in *"-###"*) echo "gcc version {0}.1.0" >&2;; esac\nexec {1} -DRELEASE={0} "$@"\n'
        releases = {f"bin/gcc-{n}": script.format(n, real) for n in (98, 99, 100, 101, 102)}
        folder = self.folder({**timed_project(), "src/cost.c": when("RELEASE >= 100"), **releases})
        path = {"PATH": f"{folder.path}/bin:{self.env['PATH']}"}
        answer = folder.json("bisect", "cc=gcc-98", "cc=gcc-102", env=path)
        self.assertEqual([culprit["cc"] for culprit in answer["culprits"]], ["gcc-100"])


class SeveralAxes(Case):
    def history(self, source):
        repo = self.repo(timed_project())
        repo.git("tag", "v1")
        repo.commit({"README": "a"})
        guilty = repo.commit({"src/cost.c": source})
        repo.commit({"README": "b"})
        return repo, guilty

    def test_the_axis_that_matters_is_found_and_searched(self):
        repo, guilty = self.history(cost(300))
        (culprit,) = repo.json("bisect", "v1 flags=-O1", "HEAD flags=-O1 -DA")["culprits"]
        self.assertEqual((culprit["commit"], culprit.get("flags")), (guilty, None))

    def test_a_commit_that_only_hurts_with_a_flag_takes_both(self):
        repo, guilty = self.history(when("defined B"))
        answer = repo.json("bisect", "v1 flags=-O1", "HEAD flags=-O1 -DA -DB -DC")
        self.assertEqual([(culprit["commit"], culprit["flags"]) for culprit in answer["culprits"]], [(guilty, ["-DB"])])
        self.assertIn("together", " ".join(answer["notes"]))

    def test_the_environment(self):
        folder = self.folder({"k.c": kernel('atoi(getenv("NS"))', head="#include <stdlib.h>")})
        answer = folder.json("bisect", "env=NS=100", "env=NS=300 flags=-O1", "--cc", CC, "k.c")
        self.assertEqual([culprit["others"] for culprit in answer["culprits"]], [["env=NS=300"]])


class Deep(Case):
    def test_one_hunk_among_thirty_comes_as_a_patch_that_applies(self):
        def sources(edited):
            files = {}
            for name in range(3):
                lines = [f"    salt = {100 * edited + i};" for i in range(10)]
                if name == 1:
                    lines[6] = f"    ns += {200 * edited};"
                body = "".join(f"{line}\n    /* {i} */\n" for i, line in enumerate(lines))
                head = f"static volatile int salt;\nint part{name}(int ns) {{\n"
                files[f"src/part{name}.c"] = f"{head}{body}    return ns;\n}}\n"
            return files

        total = "int part0(int), part1(int), part2(int);\n" + cost("part0(part1(part2(100)))")
        repo = self.repo({**timed_project(), "src/cost.c": total, **sources(False)})
        repo.commit(sources(True))
        answer = repo.json("bisect", "HEAD^", "HEAD", "--deep")
        (culprit,) = answer["culprits"]
        self.assertEqual(culprit["sources"], ["src/part1.c"])
        self.assertEqual([line for line in culprit["patch"].splitlines() if line.startswith("+ ")], ["+    ns += 200;"])
        self.assertLessEqual(answer["timed"], 16)
        repo.git("checkout", "-q", "HEAD^")
        repo.write({"guilty.patch": culprit["patch"].encode()})
        repo.git("apply", "guilty.patch")

    def test_a_hunk_comes_with_the_one_that_it_needs_to_build(self):
        before = "enum { A };\n\n\nenum { B };\n\n\nenum { C };\n\n\n" + cost(100)
        after = "enum { A1 };\n\n\nenum { SLOW = 300 };\n\n\nenum { C1 };\n\n\n" + cost("SLOW")
        repo = self.repo({**timed_project(), "src/cost.c": before})
        repo.commit({"src/cost.c": after})
        (culprit,) = repo.json("bisect", "HEAD^", "HEAD", "--deep")["culprits"]
        added = [line for line in culprit["patch"].splitlines() if line.startswith("+") and "SLOW" not in line]
        self.assertEqual((added, culprit["patch"].count("SLOW")), (["+++ b/src/cost.c"], 2))

    def test_a_flag_leads_to_the_source_that_it_hurts(self):
        files = {
            "src/cost.c": "int a(void), b(void);\n" + cost("a() + b()"),
            "src/a.c": "volatile int salt;\nint a(void) { salt = N; return 50; }\n",
            "src/b.c": "int b(void) { return N; }\n",
        }
        folder = self.folder({**timed_project(), **files})
        (culprit,) = folder.json("bisect", "flags=-DN=50", "flags=-DN=500", "--deep")["culprits"]
        self.assertEqual(culprit["sources"], ["src/b.c"])

    @needs("clang")
    def test_the_pass_at_which_it_first_appears(self):
        folder = self.folder({**timed_project(), "src/cost.c": SLOW_IF_INLINED})
        answer = folder.json("bisect", "flags=-O0", "flags=-O2", "--cc", "clang", "--deep")
        self.assertRegex(answer["culprits"][0]["pass"], r"^\d+, \w+")

    @needs("clang")
    def test_no_pass_is_blamed_for_what_the_front_end_does(self):
        folder = self.folder({**timed_project(), "src/cost.c": when("defined A")})
        answer = folder.json("bisect", "flags=-O1", "flags=-O1 -DA", "--cc", "clang", "--deep")
        self.assertNotIn("pass", answer["culprits"][0])
        self.assertIn("No single pass", " ".join(answer["notes"]))
