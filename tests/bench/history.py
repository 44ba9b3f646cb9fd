"""Writes the repository of a small C library with one planted slowdown.

It builds with `make`, and `./timer KERNEL` is its own timing program. `perfhunt.yaml` and `bench/kernels.c` are left
untracked, so no commit knows them.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import harness

COLD_MODULES = 16
FUNCTIONS_PER_MODULE = 20

MAKEFILE = """\
CFLAGS ?= -O2
OBJECTS := $(patsubst %.c,%.o,$(wildcard src/*.c))
timer: tools/timer.o libcodec.a
\t$(CC) $(CFLAGS) -o $@ $^
libcodec.a: $(OBJECTS)
\t$(AR) rcs $@ $^
%.o: %.c
\t$(CC) $(CFLAGS) -Iinclude -MMD -c $< -o $@
-include $(OBJECTS:.o=.d) tools/timer.d
"""

HEADER = """\
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
enum { INPUT_SIZE = 32768 };
uint64_t digest(const uint8_t *bytes, size_t size);
uint64_t sort(const uint8_t *bytes, size_t size);
static inline uint64_t mix(uint64_t state, uint8_t byte) { return (state ^ byte) * 1099511628211u; }
"""

MAKE_INPUT = """\
static uint8_t *make_input(void) {
    static uint8_t bytes[INPUT_SIZE];
    uint32_t state = 1;
    for (size_t i = 0; i < INPUT_SIZE; i++) bytes[i] = (state = state * 1664525u + 1013904223u) >> 24;
    return bytes;
}
"""

TIMER = f"""\
#include "codec.h"
#include <stdio.h>
#include <time.h>
{MAKE_INPUT}
int main(int argc, char **argv) {{
    if (argc != 2) return 2;
    uint64_t (*kernel)(const uint8_t *, size_t) = strcmp(argv[1], "sort") ? digest : sort;
    const uint8_t *input = make_input();
    volatile uint64_t sink = kernel(input, INPUT_SIZE);
    struct timespec a, b;
    clock_gettime(CLOCK_MONOTONIC, &a);
    for (int i = 0; i < 300; i++) sink += kernel(input, INPUT_SIZE);
    clock_gettime(CLOCK_MONOTONIC, &b);
    printf("%s: %.1f ns\\n", argv[1], ((b.tv_sec - a.tv_sec) * 1e9 + (b.tv_nsec - a.tv_nsec)) / 300);
}}
"""

KERNELS = f"""\
#include "codec.h"
#include <perfhunt.h>
{MAKE_INPUT}
PH_KERNEL(digest) {{
    const uint8_t *input = make_input();
    PH_LOOP {{ PH_KEEP(digest(input, INPUT_SIZE)); }}
}}

PH_KERNEL(sort) {{
    const uint8_t *input = make_input();
    PH_LOOP {{ PH_KEEP(sort(input, INPUT_SIZE)); }}
}}
"""

CONFIG = """\
suites:
  codec:
    kernels: [bench/kernels.c]
    sources: [src/*.c]
    include: [include]
matrix:
  cc: [gcc]
  flags: [-O2]
"""

# `digest` is bound by latency and times steadily. `sort` is bound by branch
# prediction: its time moves with code placement and from process to process.
HOT = {
    "digest": """\
uint64_t digest(const uint8_t *bytes, size_t size) {
    uint64_t state = SALT;
    for (size_t done = 0; done < size * WORK / 1000; done++) state = mix(state, bytes[done % INPUT_SIZE]);
    return state;
}
""",
    "sort": """\
uint64_t sort(const uint8_t *bytes, size_t size) {
    uint64_t sum = SALT;
    for (size_t done = 0; done < size * WORK / 1000 / 256; done++) {
        uint8_t block[32];
        memcpy(block, bytes + done * 32 % INPUT_SIZE, 32);
        for (int i = 1; i < 32; i++) {
            uint8_t value = block[i];
            int j = i;
            for (; j && block[j - 1] > value; j--) block[j] = block[j - 1];
            block[j] = value;
        }
        sum += block[7];
    }
    return sum;
}
""",
}


@dataclass(frozen=True)
class Case:
    slowdown: float  # 0.1 is 10% more work; 0 plants nothing
    kernel: str = "digest"
    has_merges: bool = False  # topic branches, with the culprit inside one
    has_broken: bool = False  # a tenth of the commits do not compile
    is_noisy: bool = False


class Planted(NamedTuple):
    good: str
    bad: str
    culprit: str | None


class Edit(NamedTuple):
    path: str
    part: str
    text: str


def filler(rng: random.Random, name: str) -> str:
    """A function that no kernel calls and that takes the compiler some time."""
    cases = "".join(
        f"        case {case}: acc = mix(acc + {rng.randrange(999)}, in[i]) >> {rng.randrange(1, 9)};"
        f" for (size_t j = 0; j < i % {rng.randrange(3, 17)}; j++) out[j] ^= acc >> j; break;\n"
        for case in range(rng.randrange(3, 8))
    )
    return (
        f"uint64_t {name}(const uint8_t *in, uint8_t *out, size_t size) {{\n    uint64_t acc = 0;\n"
        f"    for (size_t i = 0; i < size; i++) switch (in[i] % 9) {{\n{cases}    }}\n    return acc;\n}}\n"
    )


class History:
    """Files are dictionaries of named parts, so that branches merge part by part. Commits are known by their marks."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.records: list[str] = []
        self.cold = [f"module{i:02}" for i in range(COLD_MODULES)]
        self.files = {
            "Makefile": {"all": MAKEFILE},
            ".gitignore": {"all": "*.o\n*.d\n*.a\n/timer\n"},
            "include/codec.h": {"api": HEADER},
            "tools/timer.c": {"all": TIMER},
        }
        for module in [*self.cold, *HOT]:
            parts = {"top": '#include "codec.h"\n', "note": "", "fault": ""}
            for i in range(FUNCTIONS_PER_MODULE):
                parts[str(i)] = filler(self.rng, f"{module}_{i}")
            if module in HOT:
                parts |= {"salt": "#define SALT 1000\n", "work": "#define WORK 1000\n", "hot": HOT[module]}
            self.files[f"src/{module}.c"] = parts
        self.tip = self.root = self.write("Start the library", [], self.files)

    def write(self, message: str, parents: Sequence[int], paths: Iterable[str]) -> int:
        files = {path: "".join(self.files[path].values()) for path in paths}
        self.records.append(harness.commit_record(len(self.records) + 1, message, parents, files))
        return len(self.records)

    def apply(self, edits: Sequence[Edit]) -> list[str]:
        for path, part, text in edits:
            self.files.setdefault(path, {})[part] = text
        return sorted({edit.path for edit in edits})

    def commit(self, *edits: Edit) -> int:
        """The message gives nothing away."""
        paths = self.apply(edits)
        self.tip = self.write(f"Update {paths[0]}", [self.tip], paths)
        return self.tip

    def harmless(self) -> Edit:
        """One edit that leaves every kernel's work as it is."""
        rng, n = self.rng, self.rng.randrange(10**6)
        hot, cold, i = rng.choice(list(HOT)), rng.choice(self.cold), rng.randrange(FUNCTIONS_PER_MODULE)
        return rng.choices(
            [
                Edit(f"docs/page{n % 9}.md", "all", f"Revision {n}\n"),
                Edit(f"tests/test{n % 9}.c", "all", f"int main(void) {{ return {n} < 0; }}\n"),
                Edit(f"src/{cold}.c", str(i), filler(rng, f"{cold}_{i}")),
                Edit(f"src/{hot}.c", str(i), filler(rng, f"{hot}_{i}")),
                Edit(f"src/{hot}.c", "note", f"/* note {n} */\n"),
                Edit(f"src/{hot}.c", "salt", f"#define SALT {1000 + n}\n"),
                Edit("include/codec.h", "extra", f"int codec_option_{n}(void);\n"),
            ],
            weights=[25, 15, 35, 12, 5, 5, 3],
        )[0]

    def merge(self, side_edits: Sequence[Edit], main_edits: Sequence[Edit]) -> list[int]:
        """Commits each list on a branch of its own and merges the two. Returns the side's commits."""
        fork, before = self.tip, {path: dict(parts) for path, parts in self.files.items()}
        side = [self.commit(edit) for edit in side_edits]
        self.tip, self.files = fork, before
        for edit in main_edits:
            self.commit(edit)
        self.tip = self.write("Merge a topic", [self.tip, side[-1]], self.apply(side_edits))
        return side

    def grow(self, count: int, has_merges: bool = False) -> None:
        end = len(self.records) + count
        while len(self.records) < end:
            if has_merges and self.rng.random() < 0.1:
                self.merge([self.harmless() for _ in range(4)], [self.harmless() for _ in range(2)])
            else:
                self.commit(self.harmless())


def plant(folder: Path, case: Case, seed: int, commits: int) -> Planted:
    history, source = History(seed), f"src/{case.kernel}.c"
    history.grow(history.rng.randrange(commits // 10, commits * 8 // 10), case.has_merges)
    slower = Edit(source, "work", f"#define WORK {round(1000 * (1 + case.slowdown))}\n")
    culprit = None
    if case.slowdown and case.has_merges:
        culprit = history.merge([history.harmless(), slower, history.harmless()], [history.harmless()])[1]
    elif case.slowdown:
        culprit = history.commit(slower, history.harmless())
    if case.has_broken:
        history.grow(3)
        history.commit(Edit(source, "fault", "#error unfinished\n"))
        history.grow(commits // 10)
        history.commit(Edit(source, "fault", ""))
    history.grow(commits - len(history.records), case.has_merges)
    ids = harness.write_repository(folder, history.records, {"bench/kernels.c": KERNELS, "perfhunt.yaml": CONFIG})
    return Planted(ids[history.root], ids[history.tip], ids[culprit] if culprit else None)
