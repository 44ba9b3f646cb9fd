"""perfhunt merge"""

import shutil
import sqlite3
from contextlib import closing

from support import Case, cost, timed_project


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def select(path, query):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.execute(query).fetchall(), key=repr)


class Merge(Case):
    def setUp(self):
        super().setUp()
        self.project = self.repo()
        self.project.commit(timed_project(100), tag="v1")
        for step, ns in enumerate((100, 200, 200)):
            self.project.commit({"src/cost.c": cost(f"{ns}.0{step}")})
        self.theirs, self.ours = self.scratch / "their 's?.db", self.scratch / "ours.db"
        self.there("bisect", "v1", "HEAD")

    def there(self, *arguments):
        self.project.run(*arguments, "--db", self.theirs, env={"PERFHUNT_HOST": "runner"})

    def merge(self, other=None, **options):
        return self.project.run("merge", other or self.theirs, "--db", self.ours, "--json", **options)

    def test_every_column_of_every_table_arrives(self):
        self.there("matrix", "--rev=v1..HEAD", "--target=")
        execute(self.theirs, "INSERT INTO explanation (run) VALUES (1)")
        tables = [name for name, in select(self.theirs, "SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables.remove("task")
        for table in tables:
            for name, in select(self.theirs, f"SELECT name FROM pragma_table_info('{table}')"):
                execute(self.theirs, f'UPDATE {table} SET "{name}" = 1 WHERE "{name}" IS NULL')
        self.merge()
        for table in tables:
            self.assertTrue(select(self.theirs, f"SELECT * FROM {table}"), table)
            self.assertEqual(*(select(path, f"SELECT count(*) FROM {table}") for path in (self.ours, self.theirs)))
            if table not in ("host", "kernel", "variant", "series"):
                self.assertEqual(*(select(path, f"SELECT * FROM {table}") for path in (self.ours, self.theirs)))

    def test_twice_is_the_same_as_once_and_a_later_merge_adds_the_rest(self):
        self.project.run("matrix", "--db", self.ours, "--flags=-O1", "--target=")
        query = "SELECT host, commit_id, flags, median_ns, purpose, measured_at FROM timings"
        own, untouched = select(self.ours, query), self.theirs.read_bytes()
        self.assertEqual(self.merge().json, {"runs": 1, "timings": len(select(self.theirs, query))})
        once = dump(self.ours)
        for other in (self.theirs, self.ours):
            self.assertEqual(self.merge(other).json, {"runs": 0, "timings": 0})
        self.assertEqual((dump(self.ours), self.theirs.read_bytes()), (once, untouched))
        self.there("matrix", "--target=")
        self.assertEqual(self.merge().json, {"runs": 1, "timings": 1})
        self.assertCountEqual(select(self.ours, query), own + select(self.theirs, query))
        self.assertEqual(select(self.ours, "PRAGMA foreign_key_check"), [])

    def test_a_run_that_was_still_going_is_completed(self):
        early = shutil.copy(self.theirs, self.scratch / "early.db")
        execute(early, """
            UPDATE run SET ended_at = NULL, exit_status = NULL;
            DELETE FROM culprit; DELETE FROM bisect; DELETE FROM reading WHERE id > 1;
            DELETE FROM contest WHERE id > 1; DELETE FROM timing WHERE contest > 1;
            DELETE FROM sample WHERE timing NOT IN (SELECT id FROM timing);
            DELETE FROM comparison WHERE baseline NOT IN (SELECT id FROM timing)""")
        for other in (early, self.theirs, early):
            self.merge(other)
        for table in ("run", "timings", "comparisons", "sample", "reading", "culprit"):
            self.assertEqual(*(select(path, f"SELECT * FROM {table}") for path in (self.ours, self.theirs)))

    def test_a_merge_that_fails_leaves_nothing(self):
        self.project.run("matrix", "--db", self.ours, "--target=")
        execute(self.ours, "CREATE TRIGGER late BEFORE INSERT ON culprit BEGIN SELECT RAISE(FAIL, 'no room'); END")
        before, whole = dump(self.ours), self.theirs.read_bytes()
        self.assertRegex(self.merge(status=2).err, "nothing of .* was merged: .*no room")
        bad = self.scratch / "bad.db"
        self.assertIn("bad.db", self.merge(bad, status=2).err)
        self.assertFalse(bad.exists())
        for content in (b"", b"words" * 1000, whole[:len(whole) // 2]):
            bad.write_bytes(content)
            self.assertIn("bad.db", self.merge(bad, status=2).err)
        for script, words in (("DELETE FROM host", "refer to deleted"), ("PRAGMA user_version = 99", "version")):
            bad.write_bytes(whole)
            execute(bad, script)
            self.assertIn(words, self.merge(bad, status=2).err)
        self.assertEqual(dump(self.ours), before)
