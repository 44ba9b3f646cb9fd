"""The store, and perfhunt sql."""

import csv
import io
import subprocess

from support import CC, Case, cost, needs, timed_project


class StoreCase(Case):
    def measured(self, *arguments, **options):
        repo = self.repo(timed_project(100))
        repo.run("matrix", "--target", "native", *arguments, **options)
        return repo


class Store(StoreCase):
    @needs("sqlite3")
    def test_the_timings_view_works_in_the_stock_shell(self):
        repo = self.measured(env={"PERFHUNT_HOST": "runner"})
        shown = subprocess.check_output(["sqlite3", "-csv", "-header", repo.store, "SELECT * FROM timings"], text=True)
        (row,) = csv.DictReader(io.StringIO(shown))
        expected = {
            "commit_id": repo.git("rev-parse", "HEAD"),
            "committed_at": "2023-11-14T22:14:20Z",
            "branch": "main",
            "dirty": "0",
            "host": "runner",
            "suite": "main",
            "kernel": "work",
            "cc": CC,
            "flags": "-O2",
            "target": "native",
            "status": "ok",
            "ratio_to_anchor": "",
            "run_id": "1",
        }
        self.assertEqual({key: row[key] for key in expected}, expected)
        self.assertEqual([round(float(row[key])) for key in ("low_ns", "median_ns", "high_ns")], [100] * 3)
        self.assertRegex(row["cc_version"], r"\d+\.\d+")
        self.assertRegex(row["measured_at"], r"^\d{4}-\d\d-\d\dT")
        self.assertTrue(row["cpu"] and row["target_meaning"])

    def test_only_an_edit_to_a_kernels_inputs_is_dirty(self):
        repo = self.repo({**timed_project(100), "README": "old"})
        for files in {"README": "new"}, {"src/cost.c": cost(200)}:
            repo.write(files).run("matrix", "--target", "native")
        self.assertEqual(repo.rows("SELECT dirty FROM timings ORDER BY run_id"), [(0,), (1,)])

    def test_every_run_is_kept_with_its_seed_and_status(self):
        repo = self.measured("--seed=7")
        repo.write({"src/cost.c": cost(200)}).run("compare", "HEAD", "--seed=8", status=1)
        runs = repo.rows("SELECT command, seed, exit_status FROM runs ORDER BY run_id")
        self.assertEqual(runs, [("matrix", 7, 0), ("compare", 8, 1)])
        self.assertEqual(repo.rows("SELECT verdict, round(ratio) FROM comparisons WHERE run_id = 2"), [("slower", 2)])

    def test_the_option_outranks_the_variable(self):
        repo = self.measured("--db", self.scratch / "new/option.db", env={"PERFHUNT_DB": f"{self.scratch}/variable.db"})
        self.assertEqual([path.name for path in self.scratch.rglob("*.db")], ["option.db"])
        answer = repo.json("sql", "SELECT kernel FROM timings", env={"PERFHUNT_DB": f"{self.scratch}/new/option.db"})
        self.assertEqual(answer["rows"], [{"kernel": "work"}])

    def test_a_file_that_is_no_store_is_left_alone(self):
        repo = self.repo({**timed_project(), "notes.txt": "precious\n" * 100})
        self.assertIn("notes.txt", repo.run("matrix", "--db", "notes.txt", status=2).err)
        self.assertEqual(repo.git("status", "--porcelain"), "")


class Queries(StoreCase):
    def test_table_csv_and_json(self):
        repo = self.measured()
        query = "SELECT kernel, flags, round(median_ns) AS ns, NULL AS blank FROM timings"
        self.assertEqual(repo.run("sql", query).out.splitlines()[-1].split()[:2], ["work", "-O2"])
        as_csv = repo.run("sql", "--csv", "-", stdin=query).out
        self.assertRegex(as_csv, r"^kernel,flags,ns,blank\nwork,-O2,100(\.0)?,\n$")
        self.assertEqual(
            repo.json("sql", query),
            {
                "columns": ["kernel", "flags", "ns", "blank"],
                "rows": [{"kernel": "work", "flags": "-O2", "ns": 100, "blank": None}],
            },
        )

    def test_csv_guards_only_what_a_spreadsheet_could_run(self):
        plain = ["-O2", "-O3 -march=native", "-Wl,-z,now", '-DA="b"', "-1.5", "+avx2", "a=b", "f(x)", "two\nlines"]
        formulas = ["=1+1", " =A1", "@SUM(A1)", "+SUM(A1)", "-1+SUM(A1)", "-2+app|topic!A0"]
        query = "VALUES (-3), " + ", ".join(f"('{text}')" for text in plain + formulas)
        rows = list(csv.reader(io.StringIO(self.measured().run("sql", "--csv", query).out)))
        self.assertEqual([row[0] for row in rows[1:]], ["-3", *plain, *(f"'{text}" for text in formulas)])

    def test_added_functions(self):
        query = """WITH t(x) AS (VALUES (1), (4), (16))
                   SELECT median(x) a, percentile(x, 75) b, round(geomean(x), 9) c, 'ab' REGEXP '(?<=a)b' d FROM t"""
        self.assertEqual(self.measured().json("sql", query)["rows"], [{"a": 4, "b": 10, "c": 4, "d": 1}])

    def test_it_only_reads(self):
        repo = self.measured()
        before = repo.store.read_bytes()
        for query in "DELETE FROM sample", "SELECT 1; DROP TABLE run", "VACUUM INTO 'copy.db'", "ATTACH 'a.db' AS a":
            with self.subTest(query):
                repo.run("sql", query, status=2)
        self.assertEqual(repo.store.read_bytes(), before)
        self.assertEqual(repo.git("status", "--porcelain"), "")

    def test_mistakes_are_named(self):
        self.assertIn("perfhunt matrix", self.folder().run("sql", "SELECT 1", status=2).err)
        self.assertFalse(self.folder().store.exists())
        self.assertIn("kernal", self.measured().run("sql", "SELECT kernal FROM timings", status=2).err)
