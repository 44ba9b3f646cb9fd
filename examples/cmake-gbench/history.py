#!/usr/bin/env python3
"""Write the history of a small CMake library, from the tag v1.0 to main, and print the commit that slows it.

That commit replaces before/distinct.cc with src/distinct.cc; the others change no benchmark's work.
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from histories import History, new_folder  # noqa: E402

COMMITS = 40
PLANTED = 23
UNCHANGED = ["CMakeLists.txt", "bench/words_bench.cc", "src/words.h", "src/count.cc"]


def make_history() -> History:
    history = History()
    files = {path: (HERE / path).read_text() for path in UNCHANGED}
    files |= {"src/distinct.cc": (HERE / "before/distinct.cc").read_text(), ".gitignore": "/out/\n"}
    history.commit("Release 1.0", files)
    for number in range(1, COMMITS + 1):
        if number == PLANTED:
            history.commit("Do without the hash set", {"src/distinct.cc": (HERE / "src/distinct.cc").read_text()})
        elif number % 3:
            history.append(f"Answer question {number}", {"FAQ.md": f"{number}. Words are parted by spaces.\n"})
        else:
            name = f"has_{number}_words"
            definition = f"\nbool {name}(std::string_view text)\n{{\n    return count_words(text) == {number};\n}}\n"
            history.append(f"Add {name}", {"src/count.cc": definition})
    return history


if __name__ == "__main__":
    print(make_history().save(new_folder(__doc__))[PLANTED])
