"""`perfhunt report`, and its page in headless Chromium. With SCREENSHOTS=FOLDER, pictures of it are kept there."""

import json
import math
import os
import random
import re
import sqlite3
import sys
import unittest
from contextlib import closing, contextmanager
from pathlib import Path

from support import ROOT, Case, config, cost, kernel, needs, timed_project

sys.path.append(str(ROOT / "tests/bench"))
from browser import Browser  # noqa: E402

MARKUP = '</script><!-- <img src=x> &amp; "@DATA@" @SCRIPT@ \\u003c'
SWEEP = """\
#include <perfhunt.h>
int cost(void);
PH_KERNEL(sum) { long n = PH_SWEEP(n, 10, 100, 1000); PH_LOOP { PH_ELAPSED_NS(n * cost() * FACTOR); } }
PH_KERNEL(flat) { PH_LOOP { PH_ELAPSED_NS(50); } }
"""
ACCOUNT = {
    "verdict": "slower",
    "interval": [2.9, 3.1],
    "a": {"cc": "gcc", "remarks": ["loop vectorized"]},
    "b": {"cc": "gcc"},
    "tried": [],
    "lines": [],
    "functions": [{"name": "sum<int>", "a_ns": 1000, "b_ns": 3000, "added_ns": 2000}],
    "findings": [{"kind": "lost-vectors", "function": "sum<int>", "evidence": "The loop is scalar in B."}],
    "remedies": [{"flags": "-O3", "ratio": 0.5, "checked": True, "changes_floating_point": False}],
    "notes": [MARKUP],
    "listings": {
        "a": [{"text": "vaddpd (%rdi),%ymm0,%ymm0", "share": 0.9}, {"text": "jne 40 <sum+0x40>", "share": 0.1}],
        "b": [{"text": "addsd (%rdi),%xmm0", "share": 1.0}, {"text": "ret", "share": 0}],
    },
}


@contextmanager
def editing(folder):
    with closing(sqlite3.connect(folder.store)) as store, store:
        yield store


class Written:
    """Timings put straight into the store of a repository of `count` commits."""

    def __init__(self, case, count):
        self.repo = case.repo({"none.c": ""})
        self.ids = [self.repo.commit(message=f"Commit {i}") for i in range(count)]
        self.repo.run("matrix", "none.c", status=2)
        self.store = sqlite3.connect(self.repo.store)
        case.addCleanup(self.store.close)
        self.store.executescript("DELETE FROM timing; DELETE FROM series; DELETE FROM revision; DELETE FROM contest")
        self.store.executemany(
            "INSERT INTO revision VALUES (?, ?, ?, ?)",
            [(i + 1, commit, f"Commit {i}", 1_700_000_000 + 86400 * i) for i, commit in enumerate(self.ids)],
        )

    def intern(self, table, **row):
        condition, marks = " AND ".join(f"{key} IS ?" for key in row), ", ".join("?" * len(row))
        found = self.store.execute(f"SELECT id FROM {table} WHERE {condition}", [*row.values()]).fetchone()
        insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
        return found[0] if found else self.store.execute(insert, [*row.values()]).lastrowid

    def add(self, values, name="work", flags="-O2", version="1", host="a", cpu="Zen", metric="time", contest=0):
        """`values` has a number or a status for each commit's index. Equal `contest`s were interleaved."""
        series = self.intern(
            "series",
            kernel=self.intern("kernel", name=name, suite="main"),
            variant=self.intern("variant", cc="gcc", cc_version=version, flags=flags, target="", env=""),
            host=self.intern("host", name=host, cpu=cpu),
            metric=metric,
        )
        for index, value in values.items():
            row = self.intern("contest", run=1, purpose="matrix", measured_at=1000 * contest + index)
            status, value = (value, None) if isinstance(value, str) else ("ok", value)
            low, high = (value * 0.98, value * 1.03) if value and metric == "time" else (None, None)
            self.store.execute(
                "INSERT INTO timing (contest, series, revision, dirty, status, median_ns, low_ns, high_ns) "
                "VALUES (?, ?, ?, 0, ?, ?, ?, ?)",
                (row, series, index + 1, status, value, low, high),
            )
        self.store.commit()


class Command(Case):
    def test_an_empty_store_says_how_to_fill_it(self):
        repo = self.repo(timed_project())
        self.assertIn("perfhunt matrix", repo.run("report", "-o", "page.html", status=2).err)
        self.assertFalse((repo.path / "page.html").exists())

    def test_where_the_page_goes(self):
        folder = self.folder({"k.c": kernel(100)})
        folder.run("matrix", "k.c", "--cc", "cc", "--target=")
        self.assertIn("report -o report.html", folder.run("report", status=2).err)
        self.assertIn("cannot write no/a.html: No such file", folder.run("report", "-o", "no/a.html", status=2).err)
        self.assertIn("No space left", folder.run("report", "-o", "/dev/full", status=2).err)
        self.assertIn("is the store", folder.run("report", "-o", folder.store, status=2).err)
        self.assertIn("there are: work", folder.run("report", "-o", "-", "-k", "nothing", status=2).err)
        before = folder.store.read_bytes()
        self.assertRegex(folder.run("report", "-o", "-").out, r"(?s)\A<!DOCTYPE html>.*</html>\n\Z")
        self.assertEqual(folder.store.read_bytes(), before)


@needs("chromium")
class PageCase(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, folder, *arguments, **options):
        self.page = self.scratch / "page.html"
        folder.run("report", "-o", self.page, *arguments)
        self.browser.open(self.page, **options)
        self.check_quiet()

    def check_quiet(self):
        self.assertEqual(self.browser.problems, [])
        self.assertEqual([url.split("#")[0] for url in self.browser.requests], [self.page.as_uri()])
        self.assertNotRegex(self.texts("main")[0], r"NaN|undefined(?! reference)|null|Infinity")

    def each(self, selector, expression):
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "e.innerText ?? e.textContent")]

    def choose(self, name, value):
        self.each(f"#{name}", f"(e.value = {json.dumps(value)}, e.dispatchEvent(new Event('input')))")

    def hover(self, selector, share=0.5):
        """The tooltip, with the pointer at that share of the first match's width."""
        self.browser.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        box = self.each(selector, "e.getBoundingClientRect().toJSON()")[0]
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        self.browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        return self.tooltip()

    def tooltip(self):
        self.browser.settle()
        return " ".join(self.texts("#tooltip:not([hidden])"))

    def walk(self, count):
        """The tooltips of the first history chart's points, by the keyboard."""
        self.browser.evaluate("document.querySelector('#history svg').focus()")
        tips = []
        for key in ["Home"] + ["ArrowRight"] * (count - 1):
            self.browser.call("Input.dispatchKeyEvent", type="keyDown", key=key)
            tips += self.texts("#tooltip:not([hidden])")
        return tips


class Comparable(PageCase):
    def test_an_edited_kernel_gives_no_ratio_between_variants(self):
        repo = self.repo({"perfhunt.yaml": config(), "bench/work.c": kernel(100), "src/cost.c": cost(1)})
        repo.run("matrix", "--rev", "HEAD", "--flags=-O1", "--target=")
        repo.write({"bench/work.c": kernel(400)}).run("matrix", "--rev", "HEAD", "--flags=-O2", "--target=")
        self.open(repo)
        self.assertEqual(self.texts(".heat tr")[-1], "work 100 ns older benchmark 400 ns")

    def test_a_comparison_backwards_is_no_regression(self):
        repo = self.repo(timed_project(300))
        repo.commit({"src/cost.c": cost(100)})
        repo.run("compare", "HEAD", "HEAD~", status=1)
        self.open(repo)
        self.assertIn("No step, failure or slower comparison", self.texts("#regressions")[0])


class Measured(PageCase):
    """One project that matrix, compare and bisect really ran on."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        case = Case()
        case.setUp()
        cls.addClassCleanup(case.doCleanups)
        cls.project = repo = case.repo()
        repo.commit({"perfhunt.yaml": config(), "bench/sum.c": SWEEP, "src/cost.c": cost(10)}, tag="v1")
        repo.commit(message="Reword a comment")
        cls.culprit = repo.commit({"src/cost.c": cost(30)}, MARKUP)[:10]
        repo.commit(message="Release")
        variants = ["--flags=-DFACTOR=1", "--flags=-DFACTOR=2", "--target="]
        repo.run("bisect", "v1", "HEAD", "-k", "n=1000", variants[0])
        repo.run("compare", "flags=-DFACTOR=1", "flags=-DFACTOR=2", "-k", "n=10$", status=1)
        repo.run("matrix", "--rev", "v1..HEAD", *variants)
        with editing(repo) as store:
            row = "v1", "HEAD", "sum/n=1000", 3, json.dumps(ACCOUNT)
            store.execute("INSERT INTO explanation (run, a, b, kernel, ratio, document) VALUES (1, ?, ?, ?, ?, ?)", row)

    def test_regressions_come_first_and_text_stays_text(self):
        self.open(self.project)
        self.assertEqual(
            self.texts("h2"),
            ["Regressions", "Matrix", "History", "Distributions", "Scaling", "Bisects", "Explanations"],
        )
        self.assertEqual(self.texts("#regressions h3")[0], f"▲ 3.00× slower at {self.culprit} {MARKUP}")
        self.assertEqual(self.each("img", "1"), [])
        commands = [step["command"] for step in self.project.json("history")["steps"]]
        self.assertIn(self.texts("#regressions .command code")[0], commands)
        self.assertRegex(self.texts("#regressions tr")[-1], r"sum/n=10 gcc -DFACTOR=2 \w+ gcc -DFACTOR=1 ▲ 2.00×")
        self.each("#regressions .card summary", "e.click()")
        self.browser.settle()
        self.assertCountEqual(self.texts("#regressions .command code"), commands)

    def test_matrix_distributions_and_scaling(self):
        self.open(self.project)
        self.assertEqual(self.texts(".heat tr")[-1], "sum/n=1000 30.0 µs best 60.0 µs 2.00×")
        self.assertIn("sum/n=1000 gcc -DFACTOR=2 60.0 µs", self.hover(".heat tbody tr:last-child td:last-child"))
        self.assertRegex(self.hover("#distributions svg"), r"flat .* \d+ rounds, from 50.0 ns to 50.0 ns")
        self.assertEqual(self.texts("#scaling h3, #scaling .legend"), ["sum/n=*", "gcc -DFACTOR=1 gcc -DFACTOR=2"])
        self.assertIn("sum/n=1000", self.hover("#scaling svg.chart", 0.95))
        heights = "new Set(e.getAttribute('d').match(/,[\\d.]+/g)).size"
        self.assertEqual(self.each("#scaling svg.chart g .line", heights), [3, 3])
        self.each("#scaling input", "e.click()")
        self.assertEqual(self.each("#scaling svg.chart g .line", heights), [1, 1])

    def test_a_tooltip_for_each_commit(self):
        self.open(self.project, fragment="#kernel=sum/n=100&variant=gcc+-DFACTOR=1")
        tips = self.walk(4)
        self.assertEqual([re.search(r"[\d.]+ µs", tip)[0] for tip in tips], ["1.00 µs"] * 2 + ["3.00 µs"] * 2)
        self.assertEqual(["▲ 3.00× slower" in tip for tip in tips], [False, False, True, False])
        self.assertIn(f"{self.culprit} {MARKUP}", tips[2])
        self.assertIn("Release", self.hover("#history svg", 0.97))
        self.assertEqual(self.hover("h1"), "")

    def test_bisects_and_explanations(self):
        self.open(self.project)
        self.assertIn(f"{self.culprit} {MARKUP} sum/n=1000 gcc -DFACTOR=1 ▲ 3.00× slower", self.texts("#bisects tr")[1])
        stored = self.project.rows("SELECT substr(commit_id, 1, 10), ratio FROM comparisons WHERE run_id = 1")
        shown = [re.search(r" (\w{10}) .* ([\d.]+)×", row).groups() for row in self.texts("#bisects h4 + div tbody tr")]
        self.assertCountEqual([(c, float(r)) for c, r in shown], [(c, round(r, 2)) for c, r in stored])
        account = self.texts("#explanations")[0]
        for part in "lost-vectors sum<int> The loop", "1.00 µs 3.00 µs +2.00 µs", "-O3 ▼ 2.00× faster", MARKUP:
            self.assertIn(part, account)
        self.assertEqual(self.texts(".listing")[0], "90.0% vaddpd (%rdi),%ymm0,%ymm0 10.0% jne 40 <sum+0x40>")

    def test_filters_narrow_every_section_and_last_in_the_address(self):
        self.open(self.project)
        self.choose("kernel", "^FL")
        self.choose("variant", "gcc -DFACTOR=2")
        for _ in "as typed", "as linked":
            self.assertNotRegex(self.texts("main")[0], "sum|FACTOR=1")
            self.assertEqual(self.texts("#history h3"), ["flat"])
            self.browser.open(self.page, self.browser.evaluate("location.hash"))
        self.choose("kernel", "sum(")
        self.assertEqual(self.texts("main .card"), [])
        self.each("#clear", "e.click()")
        self.browser.evaluate("document.querySelector('#regressions td button').click()")
        self.assertEqual(len(self.texts("#history h3")), 1)
        self.check_quiet()

    def test_options_keep_the_rest_out_of_the_file(self):
        self.open(self.project, "-k", "flat")
        self.assertNotIn("sum/n=1000", self.browser.evaluate("document.getElementById('data').textContent"))
        self.assertEqual(self.texts(".heat tbody th"), ["flat"])

    def test_text_is_legible_in_light_and_dark(self):
        def luminance(colour):
            linear = [(c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4) for c in colour]
            return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

        def blend(layers):
            colour = [0, 0, 0]
            for layer in reversed(layers):
                *top, alpha = [*map(float, re.findall(r"[\d.]+", layer)), 1][:4]
                colour = [alpha * new + (1 - alpha) * old for new, old in zip(top, colour)]
            return luminance(colour)

        colours = """{
            const layers = [getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color']];
            for (; e; e = e.parentElement) layers.push(getComputedStyle(e).backgroundColor);
            return layers.join(';');
        }"""
        for scheme in "light", "dark":
            self.open(self.project, scheme=scheme)
            self.assertEqual(blend(self.each("body", "getComputedStyle(e).backgroundColor")) > 0.5, scheme == "light")
            for layers in set(self.each("p, a, td, th, span, code, text, .listing div", colours)):
                low, high = sorted([blend(layers.split(";")), blend(layers.split(";")[1:])])
                self.assertGreater((high + 0.05) / (low + 0.05), 4.5, layers)
            if "SCREENSHOTS" in os.environ:
                self.browser.screenshot(Path(os.environ["SCREENSHOTS"]) / f"{scheme}.png")
        self.each("#theme", "e.click()")
        self.assertGreater(blend(self.each("body", "getComputedStyle(e).backgroundColor")), 0.5)

    def test_a_phone_needs_no_sideways_scrolling(self):
        self.open(self.project, width=380)
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 380)


class Stored(PageCase):
    def test_values_survive_packing(self):
        dice = random.Random(1)
        values = {i: float(f"{10 ** dice.uniform(-1, 11):.2g}") for i in sorted(dice.sample(range(40), 25))}
        written = Written(self, 40)
        written.add(values)
        self.open(written.repo)
        units = {"ps": 1e-3, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
        for (index, value), tip in zip(values.items(), self.walk(len(values)), strict=True):
            self.assertIn(f"{written.ids[index][:10]} Commit {index} ", tip)
            shown = [float(number) * units[unit] for number, unit in re.findall(r"([\d.]+) (.?s)\b", tip)]
            for got, factor in zip(shown, [1, 0.98, 1.03], strict=True):
                self.assertLess(abs(math.log(got / value / factor)), 0.006, tip)

    def test_counts_are_exact_and_may_be_zero(self):
        written = Written(self, 3)
        written.add({0: 0, 1: 0, 2: 3}, metric="allocations")
        written.add({2: 0}, metric="allocations", flags="-O3")
        written.add({0: 1234567, 1: 1234568}, metric="code-size")
        self.open(written.repo)
        self.assertIn("gcc -O2 ▲ more allocations 0 → 3 an exact count", self.texts("#regressions tr")[1])
        self.assertIn("work [allocations] 3 more 0 best", self.texts(".heat tr"))
        self.choose("metric", "code-size")
        self.assertEqual([tip.split()[-2] for tip in self.walk(2)], ["1,234,567", "1,234,568"])

    def test_only_like_is_set_against_like(self):
        written = Written(self, 2)
        written.add({1: 100})
        written.add({1: 300}, flags="-O1")
        written.add({1: 200}, flags="-Os", contest=1)
        written.add({0: 10}, flags="-O3")
        written.add({1: 5}, cpu="Xeon")
        self.open(written.repo)
        self.assertCountEqual(
            self.texts(".heat tbody tr"),
            ["work 5.00 ns", f"work 300 ns 3.00× 100 ns best 10.0 ns at {written.ids[0][:10]} 200 ns ~2.00×"],
        )
        self.choose("host", "a (Xeon)")
        self.assertEqual(self.texts(".heat tbody tr"), ["work 5.00 ns"])

    def test_a_new_compiler_is_no_regression_and_a_failure_is(self):
        written = Written(self, 12)
        written.add({i: 100 for i in range(6)})
        written.add({i: 400 for i in range(6, 11)} | {11: "crashed"}, version="2")
        written.add({10: "build-failed", 11: "build-failed"}, name="never")
        self.open(written.repo)
        self.assertEqual(self.texts("#regressions h3"), ["✕ 2 series fail"])
        self.assertRegex(self.texts("#regressions tr")[2], r"work gcc -O2 crashed \w+ \w+ Commit 10")
        self.choose("kernel", "work")
        tips = self.walk(12)
        self.assertRegex(tips[6], "new compiler: .*1 → .*2")
        self.assertIn("✕ crashed", tips[11])

    def test_a_failure_that_was_mended_is_gone(self):
        repo = self.repo({"perfhunt.yaml": config(flags="-DFACTOR=1"), "bench/sum.c": SWEEP, "src/cost.c": "broken"})
        repo.run("matrix", "--target=")
        self.open(repo)
        self.assertIn("build-failed", self.texts("#regressions")[0])
        repo.commit({"src/cost.c": cost(1)})
        repo.run("matrix", "--target=")
        self.open(repo)
        self.assertNotIn("build-failed", self.texts("main")[0])
        self.assertEqual(self.texts("#regressions .card"), ["No step, failure or slower comparison is stored."])

    def test_a_later_comparison_clears_an_earlier(self):
        repo = self.repo(timed_project(100))
        for ns, status in (300, 1), (100, 0):
            repo.write({"src/cost.c": cost(ns)}).run("compare", "HEAD", status=status)
            self.open(repo)
            self.assertEqual("▲ 3.00× slower" in self.texts("#regressions")[0], bool(status))

    def test_what_explain_stores_is_shown(self):
        loop = "int cost(void) { volatile int i = 0; while (i < %d) i++; return i; }\n"
        timed = "#include <perfhunt.h>\nint cost(void);\nPH_KERNEL(work) { PH_LOOP { PH_KEEP(cost()); } }\n"
        repo = self.repo({"perfhunt.yaml": config(), "bench/work.c": timed, "src/cost.c": loop % 500})
        repo.commit({"src/cost.c": loop % 10000})
        answer = repo.json("explain", "HEAD^", "HEAD", "--no-cures")
        self.open(repo)
        self.assertRegex(self.texts("#explanations h3")[0], r"work ▲ [\d.]+× slower")
        self.assertRegex(self.texts("#explanations code")[0], "cost")
        lines = [" ".join(line["text"].split()) for side in "ab" for line in answer["listings"][side]]
        self.assertEqual([re.sub(r"^[\d.]+% ", "", line) for line in self.texts(".listing div")], lines)
        self.assertIn("Worse in recent comparisons", self.texts("#regressions h3"))

    def test_damaged_rows_spoil_only_themselves(self):
        written = Written(self, 2)
        written.add({0: 100, 1: 100}, name=MARKUP, host=MARKUP, flags="-D<b>")
        written.store.execute("UPDATE revision SET subject = CAST(x'6361ff65' AS TEXT) || ?", ["é" * 500])
        written.store.execute("INSERT INTO explanation VALUES (1, 1, 'a', 'b', 'work', 2, '{\"functions\": [')")
        written.store.commit()
        self.open(written.repo)
        self.assertEqual(self.texts("#history h3"), [MARKUP])
        self.assertRegex(self.walk(1)[0], "ca\ufffdeé{153}[.]{3} ")
        self.assertIn("cannot be read", self.texts("#explanations")[0])

    def test_a_history_too_long_for_the_page_is_thinned_around_its_step(self):
        written = Written(self, 1)
        written.add({0: 300})
        written.store.executescript("""
            WITH n(i) AS (VALUES (2) UNION ALL SELECT i + 1 FROM n WHERE i < 16000)
            INSERT INTO revision SELECT i, printf('%010d%030d', i, 0), printf('%.160c', '<'), i FROM n;
            INSERT INTO timing (contest, series, revision, dirty, status, median_ns)
            SELECT 1, 1, id, 0, 'ok', CASE WHEN id < 7777 THEN 100 ELSE 300 END FROM revision WHERE id > 1;
        """)
        self.open(written.repo)
        self.assertLess(self.page.stat().st_size, 10_000_000)
        self.assertRegex(self.texts("#summary")[0], r"Left out to keep the page small: 7,99\d points\.")
        self.assertRegex(self.texts("#regressions h3")[0], "▲ 3.00× slower .*0000007777")
        self.assertIn("100 ns", self.hover("#history svg", 0.3))

    def test_a_store_too_wide_for_the_page_keeps_its_steps(self):
        written = Written(self, 12)
        written.add({i: 100 if i < 6 else 900 for i in range(12)}, name="zebra")
        written.store.executescript("""
            WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
            INSERT INTO kernel SELECT NULL, i || printf('%.2000c', 'x'), 'many' FROM n;
            INSERT INTO series SELECT NULL, kernel.id, variant, host, metric FROM kernel, series WHERE suite = 'many';
            INSERT INTO timing (contest, series, revision, dirty, status, median_ns)
            SELECT 1, id, 1, 0, 'ok', 5 FROM series WHERE id > 1;
        """)
        self.open(written.repo)
        self.assertLess(self.page.stat().st_size, 10_000_000)
        self.assertRegex(self.texts("#summary")[0], r"Left out to keep the page small: [\d,]+ series")
        self.assertIn("▲ 9.00× slower perhaps at", self.texts("#regressions h3")[0])
        self.assertEqual(len(self.texts(".heat tbody tr")), 20)
        self.each("#matrix .more:not([hidden])", "e.click()")
        self.assertEqual(len(self.texts(".heat tbody tr")), 40)


if __name__ == "__main__":
    unittest.main()
