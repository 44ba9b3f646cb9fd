"""Timing on other hosts, through a real sshd and a real Slurm. They are all this machine."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import unittest
from pathlib import Path

import servers
from support import CC, HANG_SECONDS, PERFHUNT, Case, Outcome, check, config, cost, kernel, needs, timed_project

# Logs the host's initial as each call starts, and a dot as it ends.
LOGGING_KERNEL = """\
#include <perfhunt.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
PH_KERNEL(work) {
    int log = open(getenv("LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    PH_LOOP {
        PH_KEEP(write(log, getenv("HOST_NAME"), 1));
        usleep(300);
        PH_KEEP(write(log, ".", 1));
        PH_ELAPSED_NS(100);
    }
}
"""
SWEPT_KERNEL = """\
#include <perfhunt.h>
int cost(void);
PH_KERNEL(work) { int n = PH_SWEEP(n, 1, 2); PH_LOOP { PH_ELAPSED_NS(n * cost()); } }
"""
SPINNING_KERNEL = "#include <perfhunt.h>\nvoid spin(void);\nPH_KERNEL(work) { PH_LOOP { spin(); } }\n"


def slow_on_two(ns):
    return "#include <stdlib.h>\n" + cost(f"getenv(\"HOST_NAME\") && *getenv(\"HOST_NAME\") == 't' ? {ns} : 100")


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    return True


def ancestors(pid):
    while pid > 1:
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])
        yield pid


class HostCase(Case):
    server = None

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        try:
            cls.client_env = stack.enter_context(cls.server())
        except servers.Unavailable as reason:
            if os.environ.get("PERFHUNT_TEST_SERVERS"):
                raise
            raise unittest.SkipTest(str(reason)) from None

    def setUp(self):
        super().setUp()
        self.env.update(self.client_env)

    def program(self, name, before="", **variables):
        """A host's perfhunt, which notes its process id. Kernels can tell the host by HOST_NAME."""
        kept = {key: value for key, value in self.env.items() if key == "XDG_CACHE_HOME" or key.endswith("SAN_OPTIONS")}
        words = [f"{key}={value}" for key, value in {**kept, "HOST_NAME": name, **variables}.items()]
        command = shlex.join(["env", "G_SLICE=always-malloc", *words, PERFHUNT])
        return str(servers.script(self.scratch / f"bin/it's {name}",
                                  f'echo $$ >>{self.scratch}/{name}.pid\n{before}\nexec {command} "$@"'))

    def host(self, name, **keys):
        return {"ssh": name, "perfhunt": self.program(name), **keys}

    def project(self, files=None, hosts=("one", "two"), **keys):
        hosts = hosts if isinstance(hosts, dict) else {name: self.host(name) for name in hosts}
        text = config(**keys) + f"hosts: {json.dumps(hosts)}\n"
        return self.repo({**(files or timed_project()), "perfhunt.yaml": text})

    def history(self, **keys):
        """Eight commits after the tag v1, of which the fifth doubles the time. Returns that too."""
        repo = self.project(**keys)
        repo.git("tag", "v1")
        commits = [repo.commit({"src/cost.c": cost(f"{100 if i < 4 else 200}.0{i}")}) for i in range(8)]
        return repo, commits[4]

    def stalling_kernel(self, name):
        """While the file `stall` is there, it says so in `stalled` and hangs in its second process on a node."""
        return f"""\
            #include <perfhunt.h>
            #include <fcntl.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            PH_KERNEL({name}) {{
                char tried[4096], *node = getenv("SLURMD_NODENAME");
                sprintf(tried, "{self.scratch}/tried-%s", node ? node : "");
                if (!access("{self.scratch}/stall", F_OK) && open(tried, O_CREAT | O_EXCL, 0600) < 0) {{
                    FILE *file = fopen("{self.scratch}/stalled", "w");
                    fprintf(file, "%d", getpid());
                    fclose(file);
                    pause();
                }}
                PH_LOOP {{ PH_ELAPSED_NS(300); }}
            }}
            """

    def start_and_stall(self, repo, *arguments):
        """Returns the running perfhunt, and the process id of the kernel that hangs."""
        (self.scratch / "stall").touch()
        process = subprocess.Popen([PERFHUNT, *arguments, "--timeout=100"], cwd=repo.path, env=self.env, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        stalled = self.scratch / "stalled"
        servers.wait_for(lambda: process.poll() is not None or (stalled.exists() and stalled.read_text()), HANG_SECONDS)
        (self.scratch / "stall").unlink()
        return process, int(stalled.read_text())

    def finish(self, process, status):
        out, err = process.communicate(timeout=HANG_SECONDS)
        return check(Outcome(process.returncode, out, err), status)

    def pids(self, name):
        return [int(pid) for pid in (self.scratch / f"{name}.pid").read_text().split()]


class Ssh(HostCase):
    server = staticmethod(servers.sshd)

    def test_the_table_has_a_column_for_each_host_and_says_where_it_is_slower(self):
        source = f"#ifdef __OPTIMIZE__\n{slow_on_two(400)}#else\n{cost(100)}#endif\n"
        repo = self.project({**timed_project(), "src/cost.c": source})
        out = repo.run("matrix", "--host", "one,two", "--flags=-O0", "--flags=-O2", "--target=").out
        self.assertRegex(out, r"with +one +vs best +two +vs best")
        self.assertRegex(out, rf"{CC} -O2 +100 ns ±0.0% +best +400 ns ±0.0% +4.00x")
        self.assertIn(f"{CC} -O2 is slower than {CC} -O0 on two (4.00x), but not on one (1.000x).", out)
        self.assertEqual(repo.rows("SELECT DISTINCT host, node, run_id FROM timings ORDER BY 1"),
                         [("one", os.uname().nodename, 1), ("two", os.uname().nodename, 1)])

    def test_compare_has_a_verdict_for_each_host(self):
        repo = self.project()
        repo.write({"src/cost.c": slow_on_two(300)})
        out = repo.run("compare", "HEAD", "--host", "one,two", status=1).out
        self.assertIn(f"work with {CC} -O2 is slower on two (3.00x), but not on one (1.000x).", out)
        results = repo.json("compare", "HEAD", "--host", "local,two", status=1)["results"]
        self.assertEqual([(each["host"], each["verdict"]) for each in results],
                         [(os.uname().nodename, "same"), ("two", "slower")])
        self.assertEqual(repo.json("compare", "HEAD host=two", status=1)["results"][0]["host"], "two")
        self.assertIn("compare the ratios", repo.run("compare", "host=one", "host=two", status=2).err)

    def test_compare_says_what_broke_or_is_new_and_writes_a_comment(self):
        repo = self.project()
        repo.write({"src/cost.c": slow_on_two("*(volatile int *)0")})
        out = repo.run("compare", "HEAD", "--host=one,two", status=1).out
        self.assertIn(f"work with {CC} -O2 is newly broken on two (crashed).", out)
        out = repo.run("compare", "HEAD", "--host=one,two", "--markdown", status=1).out
        self.assertRegex(out, r"(?s)^## On one\n### perfhunt: nothing is slower.*## On two\n### perfhunt: 1 newly")

    def test_a_failed_build_is_told_once_for_each_host(self):
        repo = self.project({**timed_project(), "bench/work.c": SWEPT_KERNEL})
        repo.write({"src/cost.c": cost("unfinished")})
        out = repo.run("compare", "HEAD", "--host=one,two", status=1).out
        self.assertIn(f"work/n=2 with {CC} -O2 is newly broken on one (build-failed) and two (build-failed).", out)
        self.assertIn("work/n=1, work/n=2 at B", out)
        self.assertEqual(sum("unfinished" in line for line in out.splitlines()), 2, out)

    def test_a_printed_command_is_as_the_user_typed_it(self):
        repo, _ = self.history()
        out = repo.run("compare", "v1", "HEAD", "--host=one,two", "--markdown", status=1).out
        self.assertEqual(out.count("\nperfhunt bisect v1 HEAD --host=one,two\n"), 2, out)

    def test_local_is_this_machine_even_if_a_host_has_its_name(self):
        repo = self.project(hosts={"down": self.host("down")})
        repo.cells("--host=local", "--target=", env={"PERFHUNT_HOST": "down"})
        repo.cells("--host=down", "--target=", env={"PERFHUNT_HOST": "down"}, status=2)

    def test_edits_made_while_a_host_is_awaited_are_not_timed(self):
        edit = f"echo '#error' | tee {self.scratch}/repo/src/cost.c >{self.scratch}/repo/bench/work.c"
        repo = self.project(hosts={"one": {"ssh": "one", "perfhunt": self.program("one", before=edit)}})
        repo.write({"src/cost.c": cost(271)})
        self.assertEqual(round(repo.cells("--host=one", "--target=")[0]["ns"]), 271)

    def test_a_bisect_names_the_same_commit_and_hunk_as_a_local_one(self):
        repo, guilty = self.history()
        remote = repo.json("bisect", "v1", "HEAD", "--host", "one", "--deep")["culprits"][0]
        local = repo.json("bisect", "v1", "HEAD", "--deep")["culprits"][0]
        self.assertEqual((remote["commit"], remote["patch"]), (guilty, local["patch"]))
        both = repo.json("bisect", "v1", "HEAD", "--host", "one,two")
        self.assertEqual([(each["host"], each["commit"]) for each in both["culprits"]],
                         [("one", guilty), ("two", guilty)])

    def test_explain_profiles_on_each_host(self):
        spin = "__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < TURNS; i++); }\n"
        repo = self.project({"src/spin.c": spin, "bench/work.c": SPINNING_KERNEL})
        points = ("flags=-O2 -DTURNS=2000", "flags=-O2 -DTURNS=20000", "--no-cures")
        functions = repo.json("explain", *points, "--host=one,two")["functions"]
        self.assertEqual([next(each["name"] for each in functions if each["host"] == host) for host in ("one", "two")],
                         ["spin"] * 2)
        self.assertIn(spin, repo.run("explain", *points, "--host=one", "--markdown").out)
        self.assertIn("one host", repo.run("explain", *points, "--host=one,two", "--flame=a.svg", status=2).err)

    @needs("gcc")
    def test_compilers_are_the_hosts_own(self):
        for release in (1, 2, 3):
            servers.script(self.scratch / f"there/cc{release}", f'exec gcc -DCOST={100 if release < 2 else 200} "$@"')
        host = {"ssh": "one", "perfhunt": self.program("one", PATH=f"{self.scratch}/there:{self.env['PATH']}")}
        repo = self.project(timed_project("COST"), {"one": host})
        answer = repo.json("bisect", "cc=cc1", "cc=cc3", "--cc=cc1,cc2,cc3", "--host=one")
        self.assertEqual(answer["culprits"][0]["cc"], "cc2")
        self.assertIn("host one: unknown compiler 'cc4'", repo.run("matrix", "--cc=cc4", "--host=one", status=2).err)

    def test_edits_submodules_and_data_arrive_but_only_once_and_not_what_is_ignored(self):
        cache, sent = self.scratch / "far", self.scratch / "sent"
        tapped = servers.script(self.scratch / "tapped",
                                f'tee {sent} | {shlex.quote(self.program("one", XDG_CACHE_HOME=cache))} "$@"')
        inner = self.repo({"inner.h": "#define INNER 20\n"}, name="inner")
        source = '#include <stdio.h>\n#include "inner.h"\n' + cost('BASE + INNER + fgetc(fopen("big.bin", "r"))')
        repo = self.project({**timed_project(), "src/cost.c": source, "src/base.h": "#define BASE 100\n",
                             ".gitignore": "secret\nbig.bin\n"}, {"one": {"ssh": "one", "perfhunt": str(tapped)}},
                            data="big.bin", flags=f"-I{self.scratch}/repo/inner -include src/base.h")
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.path, "inner")
        repo.commit()
        repo.write({"src/base.h": "#define BASE 300\n", "inner/inner.h": "#define INNER 40\n", "secret": "hush",
                    "big.bin": b"\x03" * (2 << 20)})
        for least, most in ((2 << 20, 4 << 20), (0, 1 << 16)):
            (result,) = repo.json("compare", "HEAD", "--host=one", status=1)["results"]
            self.assertEqual((round(result["a"]["ns"]), round(result["b"]["ns"])), (123, 343))
            self.assertTrue(least < sent.stat().st_size < most, sent.stat().st_size)
        self.assertNotIn(b"hush", [path.read_bytes() for path in cache.rglob("*") if path.is_file()])
        self.assertEqual(repo.rows("SELECT DISTINCT dirty FROM timings ORDER BY 1"), [(0,), (1,)])

    def test_an_overlay_that_was_typed_crosses(self):
        repo = self.project({"sub/README": "", ".gitignore": "lent\n"}).write({"sub/lent": "7 ns\n"})
        [cell] = repo.cells("--rev=HEAD", "--host=one", "--overlay", "lent", "--run", "cat lent",
                            "--pattern", "(?<value>7) (?<unit>ns)", cwd="sub")
        self.assertAlmostEqual(cell["ns"], 7)

    def test_outcomes_options_and_named_files_cross(self):
        files = {"bench/a.c": kernel("*(volatile int *)0", "crashes") + kernel(7, "left_out"),
                 "bench/b.c": kernel(5, "other_file"), "bench/c.c": kernel("NUMBER", "broken")}
        repo = self.project(files)
        cells = repo.cells("a.c", "c.c", "-k", "crashes|broken|file", "--host=one", "--target=", cwd="bench", status=2)
        self.assertEqual({each["kernel"]: each["status"] for each in cells},
                         {"crashes": "crashed", "broken": "build-failed"})
        arguments = ("bench/b.c", "--metric=code-size", "--target=")
        self.assertEqual(repo.cells(*arguments, "--host=one")[0]["value"], repo.cells(*arguments)[0]["value"])

    def test_a_projects_own_commands_run_there(self):
        main = '#include <stdio.h>\nint cost(void);\nint main(void) { printf("work: %d ns", cost()); }\n'
        repo = self.project({"sub/main.c": main, "sub/cost.c": cost(100), "bench/a.c": kernel(1)})
        repo.git("tag", "v1")
        commits = [repo.commit({"sub/cost.c": slow_on_two(f"{100 if i < 2 else 200}.0{i}")}) for i in range(4)]
        commands = ("--build", "$CC -o bench *.c", "--run", "./bench",
                    "--pattern", r"(?<kernel>\w+): (?<value>\d+) (?<unit>\w+)")
        answer = repo.json("bisect", "v1", "HEAD", "--host=two", *commands, cwd="sub")
        self.assertEqual(answer["culprits"][0]["commit"], commits[2])
        cells = repo.cells("--host=one,two", *commands, cwd="sub")
        self.assertEqual({each["host"]: round(each["ns"]) for each in cells}, {"one": 100, "two": 200})

    def test_hosts_that_fail_are_named_and_the_others_kept(self):
        other = servers.script(self.scratch / "other", "echo 'perfhunt-lab 9.9.9 (0)'; cat >/dev/null")
        mute = servers.script(self.scratch / "mute", "cat >/dev/null")
        hosts = {name: self.host(name) for name in ("down", "stranger")} | {
            "bare": self.host("bare", perfhunt="/nowhere/perfhunt"),
            "other": self.host("other", perfhunt=str(other)),
            "mute": self.host("mute", perfhunt=str(mute), wait=1),
            "chatty": {"ssh": "chatty", "perfhunt": self.program("chatty", before="printf 'Welcome\\nhome'")},
        }
        repo = self.project(hosts=hosts)
        outcome = repo.run("matrix", "--host", ",".join(hosts), "--json", status=2)
        details = {each["host"]: each["detail"] for each in outcome.json["hosts"]}
        self.assertIsNone(details.pop("chatty"))
        for name, words in {"down": "Connection refused", "stranger": "Host key verification failed",
                            "bare": "install perfhunt there", "other": "version mismatch: it has perfhunt 9.9.9",
                            "mute": "no answer after 1 s"}.items():
            self.assertIn(words, details[name])
            self.assertIn(details[name], outcome.err)
        self.assertEqual([name for name in details if "cannot be reached" in details[name]], ["down", "stranger"])
        self.assertEqual({each["host"] for each in outcome.json["cells"]}, {"chatty"})
        self.assertEqual(repo.rows("SELECT DISTINCT host FROM timings"), [("chatty",)])

    def test_a_killed_host_keeps_what_was_finished_and_a_second_run_does_the_rest(self):
        repo = self.project({"bench/a.c": kernel(100, "first"), "bench/b.c": self.stalling_kernel("second"),
                             "bench/c.c": kernel(200, "third")}, data="bench/a.c")
        arguments = ("matrix", "--host=one", "--target=", "--json")
        process, _ = self.start_and_stall(repo, *arguments)
        os.kill(self.pids("one")[0], signal.SIGKILL)
        outcome = self.finish(process, 2)
        self.assertIn("host one: lost in mid-run", outcome.err)
        self.assertEqual([each["kernel"] for each in outcome.json["cells"]], ["first"])
        cells = repo.run(*arguments).json["cells"]
        self.assertEqual([(round(each["ns"]), each["resumed"]) for each in cells],
                         [(100, True), (300, False), (200, False)])
        self.assertEqual(repo.rows("SELECT run_id, kernel FROM timings"), [(1, "first"), (2, "second"), (2, "third")])
        self.assertEqual([each["resumed"] for each in repo.run(*arguments).json["cells"]], [False] * 3)

    def test_a_range_on_a_killed_host_goes_on_where_it_stopped(self):
        repo, _ = self.history()
        kill = f'system("cd {self.scratch}; mkdir killed && kill -9 $(cat one.pid)")'
        head = f"#include <stdlib.h>\n__attribute__((constructor)) int end(void) {{ return {kill}; }}\n"
        repo.commit({"src/cost.c": head + cost(300)})
        repo.commit({"src/cost.c": cost(400)})
        arguments = ("matrix", "--host=one", "--rev=v1..HEAD", "--target=")
        self.assertIn("host one: lost in mid-run", repo.run(*arguments, status=2).err)
        ((kept,),) = repo.rows("SELECT count(DISTINCT commit_id) FROM timings")
        self.assertIn(f"0 failed, {kept} stored before", repo.run(*arguments).out)
        self.assertEqual(repo.rows("SELECT count(DISTINCT commit_id) FROM timings"), [(11,)])

    def test_what_has_changed_since_an_unfinished_run_is_timed_again(self):
        repo = self.project({"bench/a.c": kernel(100, "kept"), "bench/b.c": kernel(200, "edited")}, ("one", "down"))
        repo.cells("--host=one,down", "--target=", status=2)
        repo.write({"bench/b.c": kernel(500, "edited")})
        self.assertEqual([(round(each["ns"]), each["resumed"]) for each in repo.cells("--host=one", "--target=")],
                         [(100, True), (500, False)])

    def test_an_interrupt_leaves_nothing_on_the_host(self):
        repo = self.project({"bench/a.c": kernel(100, "first"), "bench/b.c": self.stalling_kernel("second")})
        process, stalled = self.start_and_stall(repo, "matrix", "--host=one", "--target=")
        process.send_signal(signal.SIGINT)
        self.assertIn("100 ns", self.finish(process, -signal.SIGINT).out)
        self.assertEqual([pid for pid in [stalled, *self.pids("one")] if not has_ended(pid)], [])

    def test_a_killed_client_leaves_nothing_on_the_host(self):
        repo = self.project({"bench/b.c": self.stalling_kernel("work")})
        process, stalled = self.start_and_stall(repo, "matrix", "--host=one", "--target=")
        process.kill()
        self.assertTrue(servers.wait_for(lambda: all(map(has_ended, [stalled, *self.pids("one")]))))

    def test_hosts_work_at_once_but_on_one_machine_never_time_at_once(self):
        meet = f"while [ ! -e {self.scratch}/one.pid ] || [ ! -e {self.scratch}/two.pid ]; do sleep 0.02; done"
        hosts = {name: {"ssh": name, "perfhunt": self.program(name, before=meet)} for name in ("one", "two")}
        repo = self.project({"bench/work.c": LOGGING_KERNEL}, hosts, env=f"LOG={self.scratch}/log")
        self.assertEqual(len(repo.cells("--host=one,two", "--target=")), 2)
        log = (self.scratch / "log").read_text()
        self.assertGreater(min(log.count("o"), log.count("t")), 60)
        # Only the few calls that try a program out, which are not timed, may overlap.
        self.assertLess(len(re.findall("[ot][ot]", log)), 6, log)

    def test_names_and_flags_stay_text(self):
        repo = self.project(timed_project('sizeof TEXT'))
        flags = "'-DTEXT=\"$(touch owned); `touch owned`\"'"
        self.assertEqual(round(repo.cells("--host=one", f"--flags={flags}", "--target=")[0]["ns"]), 30)
        for host in ({"ssh": "-oProxyCommand=false"}, {"ssh": "one;two"}, {"ssh": "me@-v"}, {"ssh": "$(id)"},
                     {"ssh": "one", "perfhunt": "-c"}, {"ssh": "one", "slurm": {}}, {}):
            repo.write({"perfhunt.yaml": config() + f"hosts: {json.dumps({'one': host})}\n"})
            self.assertIn("perfhunt.yaml:7: ", repo.run("matrix", "--host=one", status=2).err)
        repo.git("checkout", ".")
        self.assertIn("unknown host 'twa' (did you mean 'two'?)", repo.run("matrix", "--host=twa", status=2).err)


class Slurm(HostCase):
    server = staticmethod(servers.slurm)

    def host(self, name, **options):
        return {"slurm": {"partition": "main", **options}, "perfhunt": self.program(name)}

    def jobs(self, states="pending,running"):
        command = ["squeue", "--noheader", f"--states={states}"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=True).stdout.splitlines()

    def tearDown(self):
        self.assertEqual(self.jobs(), [])
        self.assertTrue(servers.wait_for(lambda: not self.jobs("completing")))

    def both_nodes(self):
        """A host whose nodes wait for each other, so that neither has done everything before the other starts."""
        meet = f"while [ $(wc -l <{self.scratch}/cluster.pid) -lt 2 ]; do sleep 0.02; done"
        return {"cluster": {"slurm": None, "perfhunt": self.program("cluster", before=meet)}}

    def test_a_grid_is_split_by_kernel(self):
        repo = self.project({"bench/a.c": "".join(kernel(100 + i, f"k{i}") for i in range(8))}, self.both_nodes())
        cells = repo.cells("--host=cluster", "--flags=-O1", "--flags=-O2", "--target=")
        self.assertEqual([round(each["ns"]) for each in cells], [100 + i // 2 for i in range(16)])
        self.assertEqual({each["node"] for each in cells}, set(servers.NODES))
        self.assertEqual(repo.rows("SELECT count(*), count(DISTINCT node), cpu FROM timings GROUP BY kernel"),
                         [(2, 1, cells[0]["cpu"])] * 8)

    def test_a_range_is_split_by_commit(self):
        repo, guilty = self.history(hosts=self.both_nodes())
        cells = repo.cells("--host=cluster", "--rev=v1..HEAD", "--target=")
        self.assertEqual([round(each["ratio_to_anchor"]) for each in cells], [1] * 5 + [2] * 4)
        self.assertEqual(cells[5]["commit"], guilty)
        self.assertEqual(repo.rows("SELECT DISTINCT node FROM timings ORDER BY 1"), [(node,) for node in servers.NODES])
        self.assertIn("0 timed, 0 identical to one that was, 0 failed, 9 stored before",
                      repo.run("matrix", "--host=cluster", "--rev=v1..HEAD", "--target=").out)

    def test_a_bisect_keeps_to_the_node_of_its_constraint(self):
        repo, guilty = self.history(hosts={"cluster": self.host("cluster", constraint="node2")})
        self.assertEqual(repo.json("bisect", "v1 host=cluster", "HEAD")["culprits"][0]["commit"], guilty)
        self.assertEqual(repo.rows("SELECT DISTINCT host, node FROM timings"), [("cluster", "node2")])

    def test_hosts_that_stay_queued_or_are_refused_are_named(self):
        repo = self.project(hosts={"queued": self.host("queued", partition="closed") | {"wait": 2},
                                   "wrong": self.host("wrong", partition="$(false) x"), "fine": self.host("fine")})
        outcome = repo.run("matrix", "--host=queued,wrong,fine", status=2)
        self.assertIn("host queued: still queued after 2 s", outcome.err)
        self.assertIn("invalid partition specified: $(false) x", outcome.err)
        self.assertRegex(outcome.out, r"-O2 +- +- +100 ns")

    def test_a_killed_node_leaves_the_rest_to_the_other_and_its_own_to_a_second_run(self):
        files = {"bench/a.c": self.stalling_kernel("stalls"), "bench/b.c": kernel(1, "second") + kernel(2, "third")}
        repo = self.project(files, self.both_nodes(), data="bench/a.c")
        arguments = ("matrix", "--host=cluster", "--target=", "--json")
        process, stalled = self.start_and_stall(repo, *arguments)
        os.kill(next(pid for pid in ancestors(stalled) if pid in self.pids("cluster")), signal.SIGKILL)
        outcome = self.finish(process, 2)
        self.assertIn("host cluster: lost in mid-run", outcome.err)
        self.assertEqual([each["kernel"] for each in outcome.json["cells"]], ["second", "third"])
        self.assertEqual([each["resumed"] for each in repo.run(*arguments).json["cells"]], [False, True, True])

    def test_a_killed_client_leaves_no_job(self):
        repo = self.project({"bench/b.c": self.stalling_kernel("work")},
                            {"running": self.host("running"), "queued": self.host("queued", partition="closed")})
        process, stalled = self.start_and_stall(repo, "matrix", "--host=running,queued", "--target=")
        self.assertTrue(servers.wait_for(lambda: len(self.jobs()) == 2))
        process.kill()
        self.assertTrue(servers.wait_for(lambda: not self.jobs() and has_ended(stalled)))

    def test_options_that_could_take_the_streams_are_refused(self):
        repo = self.project(hosts={"cluster": self.host("cluster", output="x")})
        self.assertIn("unknown key 'output'", repo.run("matrix", "--host=cluster", status=2).err)

    def test_an_interrupt_leaves_no_job(self):
        repo = self.project({"bench/b.c": self.stalling_kernel("work")},
                            {"running": self.host("running"), "queued": self.host("queued", partition="closed")})
        process, stalled = self.start_and_stall(repo, "matrix", "--host=running,queued", "--target=")
        self.assertTrue(servers.wait_for(lambda: len(self.jobs()) == 2))
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual([pid for pid in [stalled, *self.pids("running")] if not has_ended(pid)], [])
