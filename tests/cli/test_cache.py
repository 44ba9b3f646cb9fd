"""`perfhunt cache`, and the bound that the cache keeps by itself."""

from running import finish, running_until
from support import Case, cost, timed_project

MIB = 1 << 20
MATRIX = ("matrix", "--target", "native")
# Holds a run still, once $GATE is set and the revision has a file `wait`, until the gate is removed.
GATE = 'if [ -n "$GATE" ] && [ -e wait ]; then echo > "$GATE"; while [ -e "$GATE" ]; do sleep 0.02; done; fi'


def heavy(ns):
    return f"volatile int big[30000] = {{{ns}}};\n" + cost("big[0]")


class Cache(Case):
    own_cache = True

    def items(self):
        return {path for path in (self.cache / "files").iterdir() if path.name != "ledger"}

    def bytes_on_disk(self):
        return sum(path.lstat().st_blocks * 512 for item in self.items() for path in (item, *item.rglob("*")))

    def test_an_unused_cache_is_shown_and_not_made(self):
        answer = self.folder().json("cache", "--clear")
        self.assertEqual((answer["path"], answer["bytes"], answer["bound_bytes"]), (str(self.cache), 0, 2048 * MIB))
        self.assertFalse(self.cache.exists())

    def test_showing_trimming_and_clearing(self):
        repo = self.repo({**timed_project(), "src/cost.c": heavy(7)})
        repo.run(*MATRIX)
        (self.cache / "files/folder/inner").mkdir(parents=True)
        (self.cache / "files/folder/inner/big").write_bytes(b"x" * MIB)
        shown = repo.json("cache")
        self.assertEqual((shown["bytes"], shown["items"]), (self.bytes_on_disk(), len(self.items())))
        self.assertIn(f"size   {shown['bytes'] / MIB:.1f} MiB in {shown['items']} items", repo.run("cache").out)

        trimmed = repo.json("cache", "--trim", 1)
        self.assertLessEqual(self.bytes_on_disk(), MIB)
        self.assertEqual(trimmed["freed_bytes"], shown["bytes"] - self.bytes_on_disk())

        self.assertEqual(round(repo.cells("--target", "native")[0]["ns"]), 7)
        self.assertEqual(repo.json("cache", "--clear")["items"], 0)
        self.assertEqual([path.name for path in self.cache.rglob("*") if path.is_file()], ["ledger"])
        self.assertEqual(repo.rows("SELECT count(*) FROM timings"), [(2,)])

    def test_the_least_recently_used_go_first(self):
        repo = self.repo(timed_project(7))
        repo.run(*MATRIX)
        wanted = self.items()
        (self.cache / "files/newer").write_bytes(b"x" * 4 * MIB)
        repo.run(*MATRIX)
        repo.run("cache", "--trim", 4)
        self.assertLessEqual(wanted, self.items())
        self.assertFalse((self.cache / "files/newer").exists())

    def test_it_keeps_its_bound_by_itself(self):
        repo = self.repo({**timed_project(), "src/cost.c": heavy(7)})
        repo.run(*MATRIX)
        self.assertGreater(self.bytes_on_disk(), MIB)
        for _ in range(2):
            self.assertEqual(round(repo.cells("--target", "native", env={"PERFHUNT_CACHE_MB": "1"})[0]["ns"]), 7)
            self.assertLessEqual(self.bytes_on_disk(), MIB)

    def test_a_running_bisect_keeps_its_builds_and_only_those(self):
        # A kernel that crashes is never timed, so its run need not wait for the bisect.
        other = self.repo(timed_project("(__builtin_trap(), 0)"), "other")
        other.run(*MATRIX, status=2)
        stale = self.cache / "files/stale"
        stale.write_bytes(b"x")
        before = self.items()
        repo = self.repo(timed_project(100, prepare=GATE))
        culprit = repo.commit({"src/cost.c": cost(200), "wait": ""})
        repo.commit({"src/cost.c": cost(201), "wait": None})
        gate = self.scratch / "gate"
        with running_until(gate, repo, "bisect", "HEAD~2", "HEAD", "--json", env={"GATE": str(gate)}) as bisect:
            builds = self.items() - before
            self.assertTrue(builds)
            other.run(*MATRIX, status=2, env={"PERFHUNT_CACHE_MB": "0"})
            self.assertFalse(stale.exists())
            shown = other.json("cache", "--clear")
            self.assertEqual((shown["running"], shown["held_bytes"]), (1, self.bytes_on_disk()))
            self.assertLessEqual(builds, self.items())
            gate.unlink()
            self.assertEqual(finish(bisect, 0).json["culprits"][0]["commit"], culprit)

    def test_what_a_killed_run_left_is_counted_and_swept(self):
        repo = self.repo(timed_project(prepare=GATE))
        repo.run(*MATRIX)
        gate = self.scratch / "gate"
        with running_until(gate, repo.write({"wait": ""}), *MATRIX, env={"GATE": str(gate)}):
            (self.cache / "files/unrecorded").write_bytes(b"x" * 8 * MIB)
        repo.run(*MATRIX, env={"PERFHUNT_CACHE_MB": "4"})
        self.assertLessEqual(self.bytes_on_disk(), 4 * MIB)
        self.assertEqual(list((self.cache / "scratch").iterdir()), [])

    def test_mistakes(self):
        repo = self.repo(timed_project())
        for arguments in ("cache",), MATRIX:
            self.assertIn("not '2G'", repo.run(*arguments, status=2, env={"PERFHUNT_CACHE_MB": "2G"}).err)
        self.assertIn("not '-1'", repo.run("cache", "--trim=-1", status=2).err)
        self.assertIn("--clear", repo.run("cache", "clear", status=2).err)
