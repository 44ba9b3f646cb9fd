#!/usr/bin/env python3
"""Write the history of a small type checker, from the tag v1.0 to main, and print the commit that speeds it up.

That commit replaces before/shift.c with src/shift.c; the others change no kernel's work.
"""

import random
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from histories import History, new_folder  # noqa: E402

COMMITS = 60
PLANTED = 37
UNCHANGED = ["Makefile", "perfhunt.yaml", "generate.c", "bench/kernels.c", "src/types.h", "src/types.c"]
TOPICS = ["closed types", "shadowed names", "nested binders", "shared parts", "free variables"]


def add_harmless(history: History, rng: random.Random, number: int) -> None:
    topic = rng.choice(TOPICS)
    kind = rng.choices(["docs", "test", "helper"], weights=[2, 2, 1])[0]
    if kind == "docs":
        history.append(f"Document {topic}", {"docs/types.md": f"- Handles {topic}.\n"})
    elif kind == "test":
        history.append(f"Test {topic}", {"tests/types.txt": f"{topic}, seed {number}\n"})
    else:
        signature = f"const Type *type_nested_{number}(Arena *arena)"
        definition = f"\n{signature}\n{{\n    return type_nested(arena, {number});\n}}\n"
        history.append(f"Add type_nested_{number}", {"src/types.h": f"{signature};\n", "src/types.c": definition})


def make_history() -> History:
    history, rng = History(), random.Random(1)
    files = {path: (HERE / path).read_text() for path in UNCHANGED}
    files |= {"src/shift.c": (HERE / "before/shift.c").read_text(), ".gitignore": "/out/\n"}
    history.commit("Release 1.0", files)
    for number in range(1, COMMITS + 1):
        if number == PLANTED:
            history.commit("Copy a type only if a part changed", {"src/shift.c": (HERE / "src/shift.c").read_text()})
        else:
            add_harmless(history, rng, number)
    return history


if __name__ == "__main__":
    print(make_history().save(new_folder(__doc__))[PLANTED])
