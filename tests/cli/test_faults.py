"""Kills, full disks, damaged files and crowds: each ends in a right answer or a clear message, and loses nothing."""

import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from running import finish, is_running, running_until, wait_until
from support import CC, HANG_SECONDS, PERFHUNT, Case, Outcome, check, config, cost, kernel, needs, timed_project

MATRIX = ("matrix", "--target", "native")
COUNT = "SELECT count(*) FROM timings"


def ns(folder, *arguments, **options):
    return round(folder.cells("--target", "native", *arguments, **options)[0]["ns"])


@needs("setsid")
class Kills(Case):
    # One child stays in the group; the other leaves its group, session and environment, and loses its parent.
    FAMILY = 'sleep 600 & a=$!; b=$(setsid env -i "PATH=$PATH" sleep 600 >&- 2>&- & echo $!); echo $$ $a $b > "$PIDS"'

    def end(self, repo, how, *arguments):
        pids = self.scratch / "pids"
        pids.unlink(missing_ok=True)
        with running_until(pids, repo, *MATRIX, *arguments, env={"PIDS": str(pids)}) as process:
            family = pids.read_text().split()
            self.assertTrue(all(map(is_running, family)))
            how(process.pid, signal.SIGKILL)
            finish(process, -signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, family)))

    def test_no_descendant_of_a_build_outlives_a_kill_of_perfhunt_or_of_its_group(self):
        repo = self.repo(timed_project(prepare=self.FAMILY + "; wait"))
        self.end(repo, os.kill)
        self.end(repo, os.killpg)

    def test_no_daemon_of_a_build_outlives_an_ordinary_end(self):
        pids = self.scratch / "pids"
        self.repo(timed_project(prepare=self.FAMILY + "; sleep 0.1")).run(*MATRIX, env={"PIDS": str(pids)})
        wait_until(lambda: not any(map(is_running, pids.read_text().split())))

    def test_a_kill_while_timing_keeps_what_was_measured_and_leaves_no_child(self):
        head = """
            #include <stdlib.h>
            static int hang(void) { static int calls; return calls++ && getenv("RUN") ? system(getenv("RUN")) : 20; }"""
        files = {"perfhunt.yaml": config(), "bench/k.c": kernel(10, "first") + kernel("hang()", "stuck", head)}
        repo = self.repo(files)
        self.end(repo, os.kill, "--timeout=600", f"--env=RUN={self.FAMILY}; wait")
        self.assertEqual(repo.rows("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(repo.rows("SELECT kernel FROM timings WHERE median_ns"), [("first",)])
        self.assertEqual([round(cell["ns"]) for cell in repo.cells("--target", "native")], [10, 20])

    def test_a_query_follows_a_write_that_was_killed(self):
        repo = self.repo(timed_project())
        repo.run(*MATRIX)
        writer = f"""if True:
            import os, sqlite3
            store = sqlite3.connect({str(repo.store)!r})
            store.execute("PRAGMA cache_size = 1")
            store.execute("UPDATE run SET arguments = hex(zeroblob(100000))")
            os._exit(0)"""
        subprocess.run([sys.executable, "-c", writer], check=True)
        self.assertTrue(repo.store.with_name("timings.db-journal").exists())
        self.assertIn("--target native", repo.run("sql", "SELECT * FROM run").out)


class DamagedCache(Case):
    own_cache = True

    def test_damaged_files_are_made_again(self):
        def keeping_dates(change):
            def damage(path):
                dates = path.stat()
                path.write_bytes(change(path.read_bytes()))
                os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))

            return damage

        right, wrong = (number.to_bytes(4, sys.byteorder) for number in (123456, 654321))
        repo = self.repo({**timed_project(), "src/cost.c": "volatile int ns = 123456;\n" + cost("ns")})
        self.assertEqual(ns(repo), 123456)
        for name, damage in {
            "cut short": keeping_dates(lambda data: data[: len(data) // 2]),
            "zeroed": keeping_dates(lambda data: bytes(len(data))),
            "another constant": keeping_dates(lambda data: data.replace(right, wrong)),
            "a folder": lambda path: path.parent.name == "files" and (path.unlink(), (path / "x").mkdir(parents=True)),
        }.items():
            with self.subTest(name):
                for path in [path for path in self.cache.rglob("*") if path.is_file()]:
                    damage(path)
                self.assertEqual(ns(repo), 123456)


@needs("unshare", "nsenter", "mount")
class SmallDisk(Case):
    """`self.disk` is a small file system that only `self.there` sees."""

    def setUp(self):
        super().setUp()
        self.disk = self.scratch / "disk"
        self.disk.mkdir()
        script = 'mount -t tmpfs -o size=24m none "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", script, self.disk]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.addCleanup(self.holder.communicate)
        if (said := self.holder.stdout.readline()) != b"mounted\n":
            self.skipTest(f"needs a mount namespace: {said.decode()}")
        self.fill = f"head -c 25M /dev/zero > '{self.disk}/filler' 2>&- || true"

    def there(self, folder, *command, status=0):
        enter = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--preserve-credentials"]
        done = subprocess.run(
            [*enter, "env", "-C", folder.path, *command],
            env=folder.env,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        return check(Outcome(done.returncode, done.stdout, done.stderr), status)

    def test_a_compiler_that_fails_for_lack_of_room_is_not_a_failed_build(self):
        self.env["XDG_CACHE_HOME"] = str(self.disk)
        wrapper = f'#!/bin/sh\ncase "$*" in *-c*src/cost.c*) eval "$FAULT";; esac\nexec {CC} "$@"\n'
        compiler = self.folder({"cc": wrapper}, "tools").path / "cc"
        repo = self.repo(timed_project(100))
        for name, fault in {
            "says so": self.fill,
            "says nothing": f"{self.fill}; truncate -s -64k {self.disk}/filler; exit 1",
            "tidies up": 'head -c 25M /dev/zero > "$TMPDIR/big" || { rm "$TMPDIR/big"; exit 1; }',
        }.items():
            with self.subTest(name):
                self.env["FAULT"] = fault
                said = self.there(repo, PERFHUNT, *MATRIX, "--cc", compiler, status=2).err
                self.assertRegex(said, "is full|No space left")
                self.assertEqual(repo.rows(COUNT), [(0,)])
            self.there(repo, "rm", "-f", self.disk / "filler")
        self.env["FAULT"] = ""
        self.assertIn("100 ns", self.there(repo, PERFHUNT, *MATRIX, "--cc", compiler).out)

    def test_clearing_the_cache_cures_the_disk_that_it_filled(self):
        self.env["XDG_CACHE_HOME"] = str(self.disk)
        repo = self.repo(timed_project(100))
        self.there(repo, "sh", "-c", f"mkdir -p {self.disk}/perfhunt/files; {self.fill}")
        self.there(repo, "mv", self.disk / "filler", self.disk / "perfhunt/files")
        self.assertIn("`perfhunt cache --clear`", self.there(repo, PERFHUNT, *MATRIX, status=2).err)
        self.there(repo, PERFHUNT, "cache", "--clear")
        self.assertIn("100 ns", self.there(repo, PERFHUNT, *MATRIX).out)

    def test_a_store_whose_disk_fills_keeps_what_it_had(self):
        self.env["PERFHUNT_DB"] = str(self.disk / "timings.db")
        repo = self.repo(timed_project(100))
        self.there(repo, PERFHUNT, *MATRIX)
        repo.write({"perfhunt.yaml": config(prepare=self.fill)})
        for _moment in "during the run", "from the start":
            self.assertIn("the store's disk is full", self.there(repo, PERFHUNT, *MATRIX, status=2).err)
            self.assertRegex(self.there(repo, PERFHUNT, "sql", COUNT).out, r"\b1\n")
        self.there(repo, "rm", self.disk / "filler")
        self.there(repo.write({"perfhunt.yaml": config()}), PERFHUNT, *MATRIX)
        self.assertRegex(self.there(repo, PERFHUNT, "sql", COUNT).out, r"\b2\n")

    def test_a_read_only_store_can_be_read_and_is_named(self):
        self.env["PERFHUNT_DB"] = str(self.disk / "timings.db")
        repo = self.repo(timed_project(100))
        self.there(repo, PERFHUNT, *MATRIX)
        self.there(repo, "chmod", "a-w", self.disk / "timings.db")
        powerless = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
        self.assertIn("read-only", self.there(repo, *powerless, PERFHUNT, *MATRIX, status=2).err)
        self.assertRegex(self.there(repo, *powerless, PERFHUNT, "sql", COUNT).out, r"\b1\n")


class Stores(Case):
    def test_a_file_that_will_not_do_is_named_and_left_as_it_is(self):
        repo = self.repo(timed_project())
        repo.run(*MATRIX)
        good = repo.store.read_bytes()

        def after(statement, start=good):
            path = self.scratch / "changed.db"
            path.write_bytes(start)
            with closing(sqlite3.connect(path)) as database:
                database.executescript(statement)
            return path.read_bytes()

        for content, words in (
            (b"x", "not a perfhunt store"),
            (b"kernel,ns\nwork,100\n" * 100, "not a perfhunt store"),
            (bytes(len(good)), "not a perfhunt store"),
            (after("CREATE TABLE notes (text)", b""), "another program's"),
            (after("PRAGMA user_version = 999"), "newer perfhunt"),
            (good[:50], "damaged|not a perfhunt store"),
            (good[: len(good) // 2], "damaged"),
            (good[:4096] + b"\xff" * (len(good) - 4096), "damaged"),
        ):
            repo.store.write_bytes(content)
            for arguments in MATRIX, ("compare", "HEAD"), ("sql", COUNT), ("history",), ("report", "-o", "r.html"):
                with self.subTest(words=words, arguments=arguments):
                    said = repo.run(*arguments, status=2).err
                    self.assertRegex(said, words)
                    self.assertIn(str(repo.store), said)
                    self.assertEqual(repo.store.read_bytes(), content)

    @contextmanager
    def locked_during_a_run(self, repo):
        """Gives a run that has come to its locked store, and the connection that holds the lock."""
        if not Path("/proc/self/wchan").exists():
            self.skipTest("needs /proc/PID/wchan")
        gate = self.scratch / "gate"
        repo.commit(timed_project(prepare='echo > "$GATE"; while [ -e "$GATE" ]; do sleep 0.02; done'))
        with running_until(gate, repo, *MATRIX, env={"GATE": str(gate)}) as process:
            with closing(sqlite3.connect(repo.store, isolation_level=None)) as holder:
                holder.execute("BEGIN EXCLUSIVE")
                gate.unlink()
                wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text())
                yield process, holder

    def test_a_measurement_waits_for_a_locked_store(self):
        repo = self.repo()
        with self.locked_during_a_run(repo) as (process, holder):
            holder.execute("COMMIT")
            finish(process, 0)
        self.assertEqual(repo.rows(COUNT), [(1,)])

    def test_ctrl_c_ends_the_wait_for_a_locked_store(self):
        with self.locked_during_a_run(self.repo()) as (process, _):
            process.send_signal(signal.SIGINT)
            self.assertIn("the store is locked", finish(process, -signal.SIGINT).err)


class Crowd(Case):
    own_cache = True

    def test_eight_at_once_with_a_new_store_and_a_cache_that_each_empties_as_it_ends(self):
        repo = self.repo(timed_project("NS"))
        wanted = [10, 20] * 4
        with ThreadPoolExecutor(len(wanted)) as pool:
            times = pool.map(lambda time: ns(repo, f"--flags=-DNS={time}", env={"PERFHUNT_CACHE_MB": "0"}), wanted)
            self.assertEqual(list(times), wanted)
        self.assertEqual(repo.rows(COUNT), [(len(wanted),)])
        self.assertEqual(repo.rows("PRAGMA integrity_check"), [("ok",)])
