"""perfhunt explain: profiles, findings, cures, views, and what it says where it cannot see."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from support import CC, HANG_SECONDS, PERFHUNT, Case, Outcome, check, cost, kernel, needs, needs_x86, timed_project

# With SLOW, `late` does thirty times the work of `early`. Both are inlined, and the reset outweighs them.
TWO_LOOPS = """\
#include <perfhunt.h>
static inline void early(void) { for (int i = 0; i < 4000; i++) PH_HIDE(i); }
static inline void late(void) {
    for (int i = 0; i < (SLOW ? 120000 : 4000); i++) PH_HIDE(i);
}
__attribute__((noinline)) static void both(void) { early(); late(); }
__attribute__((noinline)) static void untimed(void) { for (int i = 0; i < 40000; i++) PH_HIDE(i); }
PH_KERNEL(work) { PH_LOOP_RESET(untimed()) { both(); } }
"""
SIDES = ("flags=-O2 -DSLOW=0", "flags=-O2 -DSLOW=1", "--cc", CC)

VECTOR = """\
#include <perfhunt.h>
unsigned char bytes[4096];
__attribute__((noinline)) void bump(void) { for (int i = 0; i < 4096; i++) bytes[i] += 3; }
PH_KERNEL(work) { PH_LOOP { bump(); PH_KEEP(bytes); } RESULT; }
"""
VECTOR_SIDES = ("flags=-O3", "flags=-O3 -fno-tree-vectorize", "--cc", CC, "k.c")

PROGRAM = """\
__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < %d; i++) continue; }
int main(void) { spin(); return 0; }
"""

# Runs a program as a container does that forbids some system calls.
FORBID = """\
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, rules};
    if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        return 77;
    return execv(argv[1], argv + 1);
}
"""


def kinds(answer):
    return [finding["kind"] for finding in answer["findings"]]


def notes(answer):
    return " ".join(answer["notes"])


def first_function(answer):
    return answer["functions"][0]["name"]


@needs("objdump")
class Profiles(Case):
    def test_the_time_goes_to_the_inlined_loop_that_gained_it(self):
        folder = self.folder({"k.c": TWO_LOOPS})
        answer = folder.json("explain", *SIDES, "k.c", "--flame", "f.svg")
        self.assertEqual(first_function(answer), "late")
        self.assertRegex(answer["lines"][0]["line"], r"k\.c:4$")
        self.assertNotIn("untimed", [function["name"] for function in answer["functions"]])
        self.assertEqual(kinds(answer), [])
        self.assertIn("are the same on both sides", notes(answer))
        self.assertAlmostEqual(sum(line["share"] for line in answer["listings"]["b"]), 1, delta=0.05)
        [(stored,)] = folder.rows("SELECT document FROM explanation WHERE kernel = 'work' AND b LIKE '%SLOW=1%'")
        self.assertEqual(json.loads(stored), answer)
        titles = [title.text for title in ElementTree.parse(folder.path / "f.svg").iterfind(".//{*}title")]
        self.assertTrue(any(title.startswith("late: ") for title in titles), titles)

    def test_lines_that_only_moved_are_matched(self):
        def loop(name, count):
            return f"void {name}(void) {{\n    for (volatile int i = 0; i < {count}; i++) continue;\n}}\n"

        steady, calls = loop("steady", 3000000), "void steady(void), grown(void);\n"
        files = {
            "bench/work.c": f"#include <perfhunt.h>\n{calls}PH_KERNEL(work) {{ PH_LOOP {{ steady(); grown(); }} }}\n",
            "main.c": calls + "int main(void) { steady(); grown(); return 0; }\n",
            "src/cost.c": steady + loop("grown", 1000000),
        }
        repo = self.repo({**timed_project(), **files})
        repo.commit({"src/cost.c": "\n" * 3 + steady + loop("grown", 20000000)})
        repo.commit({"src/cost.c": loop("grown", 20000000), "src/other.c": "\n" + steady})
        command = ("--build", "cd src && $CC -g *.c ../main.c -o ../b", "--run", "./b")
        for b, options, moved in (("HEAD~", (), "cost.c:5"), ("HEAD", (), "other.c:3"), ("HEAD~", command, "cost.c:5")):
            lines = repo.json("explain", "HEAD~2", b, "--no-cures", *options)["lines"]
            self.assertEqual(lines[0]["function"], "grown")
            both = [line["line"] for line in lines if line["function"] == "steady" and line["a_ns"] and line["b_ns"]]
            self.assertIn("src/" + moved, both, lines)

    def test_a_library_call_has_the_name_that_it_was_called_by(self):
        source = """\
            #include <perfhunt.h>
            #include <stdlib.h>
            PH_KERNEL(work) {
                const char *text = "1";
                PH_LOOP { for (int i = 0; i < (SLOW ? 500 : 100); i++) { PH_HIDE(text); PH_KEEP(strtod(text, 0)); } }
            }
            """
        answer = self.folder({"k.c": source}).json("explain", *SIDES, "k.c", "--no-cures")
        self.assertEqual(answer["libraries"][0]["callee"], "strtod")
        self.assertNotIn("[libc.so.6]", [call["callee"] for call in answer["libraries"]])

    def test_a_harness_is_not_charged_for_being_loaded(self):
        source = PROGRAM.replace("return 0;", '__builtin_printf("took %d ns\\n"); return 0;')
        repo = self.repo({"main.c": source % (100000, 100)})
        repo.commit({"main.c": source % (400000, 400)})
        options = ("--build", f"{CC} main.c -o b", "--run=./b", "--pattern", r"took (?<value>\d+) (?<unit>ns)")
        answer = repo.json("explain", "HEAD~", "HEAD", *options)
        self.assertIn("spin", [function["name"] for function in answer["functions"]])
        self.assertEqual([function for function in answer["functions"] if function["name"].startswith("[ld-")], [])

    def test_other_cases_are_dropped_once_one_is_slower(self):
        source = """\
            #include <stdio.h>
            #include <unistd.h>
            int main(void) {
                usleep(30000);
                for (int i = 0; i < 3; i++) printf("k%%d: %%d ns\\n", i, i == 2 ? %d : 100);
            }
            """
        repo = self.repo({"main.c": source % 100})
        repo.commit({"main.c": source % 500})
        options = ("--build", f"{CC} main.c -o b", "--run=./b", "--pattern", r"(?<kernel>\w+): (?<value>\d+) (?<unit>ns)")
        outcome = repo.run("explain", "HEAD~", "HEAD", *options, "--budget", "2")
        self.assertIn("k2 is 5.0x slower", outcome.out)
        self.assertEqual(outcome.err.count("timing k0"), 1, outcome.err)

    def test_where_perf_events_are_forbidden(self):
        folder = self.folder({"k.c": TWO_LOOPS, "forbid.c": FORBID})
        subprocess.run([CC, "forbid.c", "-o", "forbid"], cwd=folder.path, check=True)
        command = ["./forbid", PERFHUNT, "explain", *SIDES, "k.c", "--json"]
        done = subprocess.run(
            command, cwd=folder.path, env=self.env, capture_output=True, text=True, timeout=HANG_SECONDS
        )
        if done.returncode == 77:
            self.skipTest("needs seccomp")
        answer = check(Outcome(done.returncode, done.stdout, done.stderr), 0).json
        if "ptrace are forbidden" in notes(answer):
            self.skipTest("needs ptrace")
        self.assertEqual((answer["b"]["sampler"], first_function(answer)), ("ptrace", "late"))

    def test_without_objdump(self):
        folder = self.folder({"k.c": TWO_LOOPS})
        (self.scratch / "bin").mkdir()
        for program in (CC, "as", "ld"):
            (self.scratch / "bin" / program).symlink_to(shutil.which(program))
        answer = folder.json("explain", *SIDES, "k.c", env={"PATH": str(self.scratch / "bin")})
        self.assertEqual((first_function(answer), answer["listings"]["b"]), ("both", []))
        self.assertIn("objdump is missing", notes(answer))

    def test_a_kernel_that_waits(self):
        source = "#include <perfhunt.h>\n#include <unistd.h>\n"
        source += "PH_KERNEL(nap) { PH_LOOP { usleep(SLOW ? 12000 : 1000); } }\n"
        answer = self.folder({"k.c": source}).json("explain", *SIDES, "k.c")
        self.assertEqual((first_function(answer), kinds(answer)), ("[waiting]", []))
        self.assertIn("B waits for", notes(answer))

    def test_a_command_with_and_without_symbols(self):
        repo = self.repo({"main.c": PROGRAM % 500000})
        repo.commit({"main.c": PROGRAM % 20000000})
        for flag, function, note in (("-O1", "spin", "no debug information"), ("-s", "[bench]", "is stripped")):
            answer = repo.json("explain", "HEAD~", "HEAD", "--build", f"{CC} {flag} main.c -o bench", "--run=./bench")
            self.assertEqual((first_function(answer), kinds(answer)), (function, []))
            self.assertIn(note, notes(answer))

    def test_a_command_in_another_language(self):
        repo = self.repo({"s.py": "pass\n"})
        repo.commit({"s.py": "sum(i for i in range(2000000))\n"})
        run = f"{shlex.quote(str(Path(sys.executable).resolve()))} -S s.py"
        answer = repo.json("explain", "HEAD~", "HEAD", "--run", run, "--threshold", "50")
        self.assertEqual(kinds(answer), [])
        self.assertIn("not of the program that it runs", notes(answer))


@needs("objdump")
class Findings(Case):
    def test_a_cure_is_measured_and_checked(self):
        answer = self.folder({"k.c": VECTOR.replace("RESULT", "PH_RESULT(bytes[9])")}).json("explain", *VECTOR_SIDES)
        self.assertEqual((kinds(answer), answer["findings"][0]["function"]), (["lost-vectorisation"], "bump"))
        self.assertRegex(" ".join(answer["a"]["remarks"]), "vectorized")
        remedy = answer["remedies"][0]
        self.assertIn("vectorize", remedy["flags"])
        self.assertLess(remedy["ratio"], 0.5)
        self.assertEqual((remedy["checked"], remedy["changes_floating_point"]), (True, False))

    def test_a_cure_that_changes_the_results_is_none(self):
        source = """\
            #include <perfhunt.h>
            float x[4096];
            __attribute__((noinline))
            float sum(void) { float s = 0; for (int i = 0; i < 4096; i++) s += x[i]; return s; }
            PH_KERNEL(work) {
                for (int i = 0; i < 4096; i++) x[i] = ph_random_unit() * (i % 7 ? 1 : 1e5);
                PH_LOOP { PH_KEEP(sum()); }
                RESULT;
            }
            """
        sides = ("flags=-O3 -ffast-math", "flags=-O3", "--cc", CC, "k.c")
        answer = self.folder({"k.c": source.replace("RESULT", "PH_RESULT(sum())")}).json("explain", *sides)
        self.assertEqual((kinds(answer), answer["remedies"]), (["lost-vectorisation"], []))
        self.assertIn("-ffast-math is no cure", notes(answer))
        out = self.folder({"k.c": source.replace("RESULT", "")}).run("explain", *sides).out
        self.assertRegex(out, r"-ffast-math .* unchecked.*changes floating-point meaning")

    def test_equal_points_have_no_finding(self):
        answer = self.repo(timed_project(100)).json("explain", "HEAD", "HEAD")
        self.assertEqual((answer["verdict"], answer["functions"], answer["findings"]), ("same", [], []))

    def test_a_function_that_only_moved(self):
        spin = "void spin(void) { for (volatile int i = 0; i < 1000; i++) continue; }\n"
        bench = "#include <perfhunt.h>\nvoid spin(void);\nPH_KERNEL(work) { PH_LOOP { spin(); } }\n"
        repo = self.repo({**timed_project(), "bench/work.c": bench, "src/cost.c": spin})
        repo.commit({"src/cost.c": "int unused(int x) { return x * x * x + 77; }\n" + spin})
        findings = repo.json("explain", "HEAD~", "HEAD")["findings"]
        self.assertEqual([(finding["kind"], finding["function"]) for finding in findings], [("placement", "spin")])

    def test_a_faster_point_has_no_finding(self):
        folder = self.folder({"k.c": VECTOR.replace("RESULT", "")})
        answer = folder.json("explain", VECTOR_SIDES[1], VECTOR_SIDES[0], *VECTOR_SIDES[2:])
        self.assertEqual((answer["verdict"], kinds(answer)), ("faster", []))
        self.assertIn("swap A and B", notes(answer))

    def test_growth_in_explain_and_matrix(self):
        source = """\
            #include <perfhunt.h>
            PH_KERNEL(work) {
                double n = PH_SWEEP(n, 10, 20, 40, 80), mode = PH_SWEEP(mode, 1, 2, 4);
                PH_LOOP { PH_KEEP(mode); PH_ELAPSED_NS(SLOW ? n * n : n); }
            }
            """
        folder = self.folder({"k.c": source})
        answer = folder.json("explain", *SIDES, "k.c")
        self.assertEqual(kinds(answer), ["growth"])
        self.assertIn("B's time grows as n^2.0 and A's as n^1.0", answer["findings"][0]["evidence"])
        grid = ("k.c", "--cc", CC, "--flags=-DSLOW=0", "--flags=-DSLOW=1", "--target", "native")
        fits = folder.json("matrix", *grid)["growth"]
        found = [(fit["parameter"], round(fit["exponent"], 2), fit["higher_order"]) for fit in fits]
        self.assertEqual(found, [("n", 1, False), ("n", 2, True)])


@needs("objdump")
class Reports(Case):
    @needs("bash")
    def test_the_reproducer_runs_without_perfhunt(self):
        bench = '#include <perfhunt.h>\n#include "odd.h"\nint cost(void);\n'
        bench += "PH_KERNEL(work) { int n = PH_SWEEP(n, 1, 3); PH_LOOP { PH_ELAPSED_NS(n * cost()); } }\n"
        files = {"bench/work.c": bench, "my include/odd.h": "/*\nEND_OF_FILE\n```\n$(false) */"}
        repo = self.repo({**timed_project(100, include=["my include"]), **files})
        repo.commit({"src/cost.c": None, "src/it's.c": cost(300)})
        out = repo.run("explain", "HEAD~", "HEAD", "-k", "n=3", "--markdown").out
        self.assertRegex(out, r"(?s)\A# work/n=3 is 3.0x slower.*\| Compiler \| .*CPU: ")
        script = re.search(r"(?s)\n(`{4,})sh\n(#!.*)\n\1\n", out)[2]
        env = {**self.env, "TMPDIR": str(self.scratch)}
        printed = subprocess.check_output(["bash", "-c", script], cwd=self.scratch, env=env, text=True)
        self.assertEqual(printed, "A\n300.00 ns a call\nB\n900.00 ns a call\n")

    def test_a_bisect_ends_with_a_command_that_explains_it(self):
        repo = self.repo(timed_project(300))
        for ns in (300, 100, 100):
            repo.commit({"src/cost.c": cost(ns)})
        last = repo.run("bisect", "HEAD~3", "HEAD", "--faster").out.splitlines()[-1]
        self.assertTrue(last.startswith("Why: perfhunt explain "), last)
        answer = repo.json(*shlex.split(last)[2:])
        commits = [repo.git("rev-parse", name) for name in ("HEAD~", "HEAD~2")]
        self.assertEqual([answer["a"]["commit"], answer["b"]["commit"]], commits)
        self.assertAlmostEqual(answer["ratio"], 3)

    def test_the_command_has_other_sizes_only_to_show_growth(self):
        source = """\
            #include <perfhunt.h>
            PH_KERNEL(work) {
                double n = PH_SWEEP(n, 10, 20, 40), mode = PH_SWEEP(mode, 1, 2);
                PH_LOOP { PH_ELAPSED_NS(n * (mode == 2 ? FACTOR : 1)); }
            }
            """
        folder = self.folder({"k.c": source})
        for factor, pattern, found in (("2+n/40", "^work/n=40/mode=2$", []), ("n", "^work/[^/]+/mode=2$", ["growth"])):
            sides = ("flags=-DFACTOR=1", f"flags=-DFACTOR={factor}", "--cc", CC, "k.c")
            words = shlex.split(folder.json("bisect", *sides)["why"])
            self.assertEqual(words[words.index("-k") + 1], pattern)
            self.assertEqual(kinds(folder.json(*words[1:])), found)

    @needs_x86
    def test_the_command_keeps_the_files_and_the_variant(self):
        folder = self.folder({"my k.c": kernel("SLOW ? 300 : 100", head="#ifndef SLOW\n#define SLOW 0\n#endif")})
        sides = ("flags=-O1", "flags=-O1 -g -DSLOW", "--cc", CC, "--target=x86-64", "--env", "X=a b", "my k.c")
        answer = folder.json(*shlex.split(folder.json("bisect", *sides)["why"])[1:])
        self.assertEqual((answer["b"]["target"], answer["b"]["env"]), ("x86-64", ["X=a b"]))
        self.assertAlmostEqual(answer["ratio"], 3)

    def test_bad_input_is_named(self):
        folder = self.folder({"k.c": kernel("NS")})
        sides = ("flags=-DNS=1", "flags=-DNS=+", "k.c", "--cc", CC)
        for arguments, message in (
            (("k.c",), "takes one or two points"),
            (sides, "cannot be profiled at B: build-failed"),
            ((*sides, "--json", "--markdown"), "not both"),
            ((*sides, "--metric", "memory"), "profiles time, not memory"),
            ((*sides, "--flame", "no/f.svg"), "there is no folder 'no'"),
            (("flags=-DNS=1", "flags=-DNS=2", "k.c", "--cc", CC, "-k", "wrok"), "did you mean 'work'"),
        ):
            self.assertIn(message, folder.run("explain", *arguments, status=2).err)
