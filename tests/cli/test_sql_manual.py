"""docs/sql.md: every example gives the right answer, and no column or table is left out."""

import re

from support import CC, ROOT, Case, config, cost, needs_x86, timed_project

MANUAL = (ROOT / "docs/sql.md").read_text()

# The native target is half as fast.
KERNELS = """\
#include <perfhunt.h>
int cost(void);
#ifndef __SSE4_2__
#define SLOWNESS 1
#else
#define SLOWNESS 2
#endif
PH_KERNEL(argmin) {
    double n = PH_SWEEP(n, 1000, 512000);
    PH_ITEMS(n);
    PH_LOOP { PH_ELAPSED_NS(SLOWNESS * n * cost() / 8); }
}
"""

SMALL, LARGE, TARGETS = "argmin/n=1000", "argmin/n=512000", ("", "native")
CELLS = [(kernel, target) for kernel in (SMALL, LARGE) for target in TARGETS]

# The columns to look at, and the rows in any order.
ANSWERS = {
    "Which variant is fastest?": (
        "kernel target ns to_best",
        [(SMALL, "", 375, 1), (SMALL, "native", 750, 2), (LARGE, "", 192000, 1), (LARGE, "native", 384000, 2)],
    ),
    "Does `native` pay?": ("cc native_over_default", [(CC, 2)]),
    "How has one kernel fared?": (
        "subject to_anchor", 2 * [("Start", 1), ("Tidy", 1), ("Check for NaN", 3), ("Mend", 3)],
    ),
    "Which commits made the largest jumps?": ("subject jump", 4 * [("Check for NaN", 3)]),
    "What is slower than at the anchor?": ("kernel target to_anchor", [(*cell, 3) for cell in CELLS]),
    "What did the last comparison flag?": ("kernel verdict ratio", [(SMALL, "slower", 3), (LARGE, "slower", 3)]),
    "How does a kernel scale?": (
        "n target ns_each", [(1000, "", 0.375), (512000, "", 0.375), (1000, "native", 0.75), (512000, "native", 0.75)],
    ),
    "What is the best throughput so far?": ("kernel billions_a_second target", [(SMALL, 8, ""), (LARGE, 8, "")]),
    "Which kernels are noisy?": ("kernel spread", [(SMALL, 1), (LARGE, 1)]),
    "Has the machine drifted?": ("to_first", [(1,)]),
    "Which culprits have been found?": ("subject ratio", [("Check for NaN", 3)]),
    "What could not be timed?": ("kernel target status commits", [(*cell, "build-failed", 1) for cell in CELLS]),
}


class Manual(Case):
    @needs_x86
    def test_each_example_gives_the_right_answer(self):
        repo = self.repo({"perfhunt.yaml": config(), "bench/argmin.c": KERNELS, "src/cost.c": cost(1)})
        repo.git("tag", "v1")
        for subject, ns in {"Tidy": "2 - 1", "Check for NaN": 3, "Break": "nonsense", "Mend": "1 + 2"}.items():
            repo.commit({"src/cost.c": cost(ns)}, subject)
        repo.run("matrix", "--rev", "v1..HEAD")
        repo.run("matrix", "--anchor", "v1")
        repo.run("compare", "v1", "HEAD", status=1)
        repo.run("bisect", "v1", "HEAD")

        examples = dict(re.findall(r"### ([^\n]*)\n.*?```sql\n(.*?)```", MANUAL, re.DOTALL))
        self.assertEqual((list(examples), MANUAL.count("```sql")), (list(ANSWERS), len(ANSWERS)))
        for question, (columns, expected) in ANSWERS.items():
            with self.subTest(question):
                rows = repo.json("sql", examples[question])["rows"]
                self.assertCountEqual([tuple(row[name] for name in columns.split()) for row in rows], expected)

    def test_every_table_view_and_column_of_timings_is_described(self):
        repo = self.repo(timed_project())
        repo.run("matrix", "--target=native")
        names = repo.rows("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
                          "UNION SELECT name FROM pragma_table_info('timings')")
        self.assertEqual([name for (name,) in names if f"`{name}`" not in MANUAL], [])
