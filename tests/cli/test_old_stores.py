"""A store of every version opens whole. tests/stores/record writes the one of the current version."""

import shutil
import sqlite3
from contextlib import closing

from support import ROOT, Case, timed_project

STORES = sorted((ROOT / "tests/stores").glob("version-*.db"))
MATRIX = ("matrix", "--target", "native")


def select(path, query):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(query).fetchall()


def columns(path, kind):
    """{name: its columns} for each table, view or index."""
    info = "pragma_index_info" if kind == "index" else "pragma_table_info"
    return {
        name: [column for column, in select(path, f"SELECT name FROM {info}('{name}')")]
        for name, in select(path, f"SELECT name FROM sqlite_master WHERE type = '{kind}'")
    }


class OldStores(Case):
    def setUp(self):
        super().setUp()
        self.project = self.repo(timed_project())
        self.project.run(*MATRIX)

    def copy(self, old):
        return shutil.copyfile(old, self.scratch / old.name)

    def test_each_version_has_a_store_with_rows_in_every_table(self):
        ((latest,),) = self.project.rows("PRAGMA user_version")
        self.assertEqual(sorted(select(old, "PRAGMA user_version")[0][0] for old in STORES), [*range(1, latest + 1)])
        for old in STORES:
            for table in columns(old, "table"):
                self.assertTrue(select(old, f"SELECT * FROM {table}"), f"{old.name}: {table}")

    def test_a_run_gives_it_todays_schema_and_keeps_every_row(self):
        for old in STORES:
            store = self.copy(old)
            self.project.run(*MATRIX, "--db", store)
            for kind in "table", "view", "index":
                self.assertEqual(columns(store, kind), columns(self.project.store, kind), "it needs a migration")
            for name, names in {**columns(old, "table"), **columns(old, "view")}.items():
                query = f"SELECT {', '.join(f'[{column}]' for column in names)} FROM {name}"
                self.assertLessEqual(set(select(old, query)), set(select(store, query)), name)
            self.assertEqual(select(store, "PRAGMA integrity_check"), [("ok",)])
            self.assertEqual(select(store, "PRAGMA foreign_key_check"), [])

    def test_every_command_that_reads_a_store_reads_it(self):
        for old in STORES:
            store = "--db", self.copy(old)
            self.assertIn("Take 200 ns", self.project.run("sql", "SELECT subject FROM bisects", *store).out)
            self.assertIn("Take 200 ns", self.project.run("history", *store).out)
            self.project.run("report", "-o", "report.html", *store)
            self.assertIn("Take 200 ns", (self.project.path / "report.html").read_text())
            merged = self.project.json("merge", store[1])
            self.assertEqual([(merged["timings"],)], select(old, "SELECT count(*) FROM timings"))
