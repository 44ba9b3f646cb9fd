# make         build/perfhunt
# make test    unit and command-line tests
# make demo    matrix, bisect and a query on examples/argmin
# make lint    formatters and linters
# make fuzz    libFuzzer on each parser for FUZZ_SECONDS (60); FUZZ=point chooses one
# make bench   tests/bench, which takes over an hour; RACE, ALARMS and SCALE hold the options of its parts
#
# make install, make uninstall   under PREFIX (/usr/local), and DESTDIR
# make dist, make deb            a source archive of HEAD, and a Debian package, in build/
#
# test, demo, lint, fuzz, bench and deb install the packages that they lack, on Debian and Ubuntu.

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*PERFHUNT_VERSION "\(.*\)"/\1/p' cmd/command.h)
PACKAGES := glib-2.0 libgit2 sqlite3 libpcre2-8 yaml-0.1 jansson libelf libdw

PROJECT_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wshadow $(WERROR) -I. \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
PROJECT_LIBS = $(shell pkg-config --libs $(PACKAGES)) -lm

SOURCES := $(filter-out cmd/templates/% probes/runtime/% cmd/main.c,$(wildcard cmd/*.c cmd/*/*.c core/*/*.c probes/*.c probes/*/*.c store/*.c))
EMBEDDED := $(wildcard store/*.sql probes/runtime/* cmd/templates/*)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(EMBEDDED:%=$(BUILD)/embedded/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

.PHONY: all programs test demo bench fuzz lint install uninstall dist deb clean
.SECONDARY:

all: $(BUILD)/perfhunt

$(BUILD)/perfhunt: $(BUILD)/cmd/main.o $(BUILD)/libperfhunt.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/libperfhunt.a: $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# store/schema.sql becomes `extern const char embedded_schema_sql[]`, ended by a NUL.
$(BUILD)/embedded/%.o: %
	@mkdir -p $(@D)
	printf '.section .note.GNU-stack,""\n.section .rodata\n.globl %s\n%s:\n.incbin "%s"\n.byte 0\n' \
		$(foreach twice,1 2,embedded_$(subst .,_,$(<F))) $< | $(CC) -x assembler -c - -o $@

$(BUILD)/tests/%: $(BUILD)/tests/%.o $(TEST_SUPPORT) $(BUILD)/libperfhunt.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) -lcmocka

programs: $(BUILD)/perfhunt $(UNIT_TESTS)

# These targets build in a second make, which asks pkg-config only once the packages are there.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
WITH_PERFHUNT = PERFHUNT=$(abspath $(BUILD)/perfhunt)

test:
	@.ci/packages build test
	@$(MAKE) -s $(SUBMAKE_FLAGS) programs
	@status=0; for program in $(UNIT_TESTS); do $$program || status=1; done; exit $$status
	$(WITH_PERFHUNT) python3 -m unittest discover -s tests/cli

demo:
	@.ci/packages build demo
	@echo 'Building $(BUILD)/perfhunt'
	@$(MAKE) -s $(SUBMAKE_FLAGS) all
	@$(WITH_PERFHUNT) examples/argmin/demo

bench:
	@.ci/packages build bench
	@$(MAKE) -s $(SUBMAKE_FLAGS) all
	$(WITH_PERFHUNT) tests/bench/race.py $(RACE)
	$(WITH_PERFHUNT) tests/bench/alarms.py $(ALARMS)
	$(WITH_PERFHUNT) tests/bench/scale.py $(SCALE)
	$(WITH_PERFHUNT) tests/bench/lookback.py
	$(WITH_PERFHUNT) tests/bench/report.py
	$(WITH_PERFHUNT) tests/bench/fill.py
	$(WITH_PERFHUNT) tests/bench/gate.py
	$(WITH_PERFHUNT) tests/bench/commands.py
	$(WITH_PERFHUNT) tests/bench/explain.py
	$(WITH_PERFHUNT) tests/bench/findings.py
	$(WITH_PERFHUNT) tests/bench/overhead.py
	$(WITH_PERFHUNT) tests/bench/remote.py
	$(WITH_PERFHUNT) tests/bench/faults.py

FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 60

fuzz:
	@.ci/packages build fuzz
	@$(MAKE) -s $(SUBMAKE_FLAGS) --output-sync $(FUZZ:%=fuzz/%) BUILD=$(BUILD)/fuzz CC=clang LDFLAGS=-fsanitize=fuzzer \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

# The seeds are in tests/fuzz/NAME, or else tests/samples. What was learnt stays in the corpus for the next run.
fuzz/%: $(BUILD)/tests/fuzz/%_fuzz
	mkdir -p $(BUILD)/corpus/$*
	G_SLICE=always-malloc G_DEBUG=fatal-warnings $< -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=10 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(or $(wildcard tests/fuzz/$*/),tests/samples)

ROOT = $(DESTDIR)$(PREFIX)
ZSH_FOLDER ?= site-functions

install: $(BUILD)/perfhunt
	install -D $< '$(ROOT)/bin/perfhunt'
	install -Dm644 probes/runtime/perfhunt.h '$(ROOT)/include/perfhunt.h'
	install -Dm644 cmd/shell/perfhunt.bash '$(ROOT)/share/bash-completion/completions/perfhunt'
	install -Dm644 cmd/shell/perfhunt.zsh '$(ROOT)/share/zsh/$(ZSH_FOLDER)/_perfhunt'
	install -Dm644 -t '$(ROOT)/share/doc/perfhunt' README.md CHANGELOG.md
	install -Dm644 -t '$(ROOT)/share/doc/perfhunt/docs' docs/*.md
	umask 022 && cmd/shell/manuals $(abspath $<) '$(ROOT)/share/man/man1' '$(PREFIX)/share/doc/perfhunt'

uninstall:
	$(RM) -r '$(ROOT)/bin/perfhunt' '$(ROOT)/include/perfhunt.h' '$(ROOT)/share/bash-completion/completions/perfhunt' \
		'$(ROOT)/share/zsh/$(ZSH_FOLDER)/_perfhunt' '$(ROOT)/share/doc/perfhunt' \
		'$(ROOT)/share/man/man1/perfhunt.1' '$(ROOT)/share/man/man1'/perfhunt-*.1

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=perfhunt-$(VERSION)/ -o $(BUILD)/perfhunt-$(VERSION).tar.gz HEAD

# dpkg-shlibdeps works only beside a debian/control.
deb: STAGE = $(BUILD)/deb/debian/perfhunt
deb:
	@.ci/packages build deb
	$(RM) -r $(BUILD)/deb
	@$(MAKE) -s $(SUBMAKE_FLAGS) install DESTDIR=$(abspath $(STAGE)) PREFIX=/usr ZSH_FOLDER=vendor-completions
	strip $(STAGE)/usr/bin/perfhunt
	gzip -9n $(STAGE)/usr/share/man/man1/*
	install -d $(STAGE)/DEBIAN
	install -m644 .ci/control $(BUILD)/deb/debian/control
	printf 'perfhunt (%s) unstable; urgency=low\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' .ci/control)" "$$(date -R)" >$(BUILD)/deb/debian/changelog
	cd $(BUILD)/deb && dpkg-shlibdeps debian/perfhunt/usr/bin/perfhunt && dpkg-gencontrol -Pdebian/perfhunt
	dpkg-deb --root-owner-group --build $(STAGE) $(BUILD)

C_FILES = $(sort $(shell find cmd core probes store tests examples -name '*.[ch]' -o -name '*.cc' -o -name '*.cu'))
SHELL_FILES = .ci/packages .ci/run tests/stores/record cmd/shell/manuals cmd/shell/perfhunt.bash examples/demo.sh $(wildcard examples/*/demo)
PYTHON_FOLDERS = $(wildcard examples/*.py examples/*/*.py) tests/bench
TIDY_CHECKS := $(addprefix tidy/,$(filter %.c,$(C_FILES)))
LINT_CHECKS := lint-format lint-shell lint-python lint-js $(TIDY_CHECKS)
.PHONY: $(LINT_CHECKS)

lint:
	@.ci/packages build lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(LINT_CHECKS)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	@shellcheck $(SHELL_FILES)

# The report's scripts are joined into one, so only tsc, which reads them together, can tell an undefined name.
lint-js:
	@NODE_PATH=/usr/share/nodejs eslint --format unix cmd/templates
	@tsc --allowJs --checkJs --noEmit --strict --target es2021 cmd/templates/*.js

# One folder at a time, since modules in different folders share names.
lint-python:
	@flake8 --max-line-length=120 $(PYTHON_FOLDERS)
	@for folder in $(PYTHON_FOLDERS); do MYPYPATH=tests/cli:examples mypy --strict --no-error-summary --cache-dir=$(BUILD)/mypy/$$folder $$folder || exit; done

# `make tidy/cmd/main.c` checks one file. Without carets, clang does not print its count of suppressed warnings.
$(TIDY_CHECKS): tidy/%:
	@clang-tidy --quiet $* -- $(PROJECT_CFLAGS) -Iprobes/runtime -Iexamples/argmin/src -Iexamples/shift-indices/src -fno-caret-diagnostics

clean:
	$(RM) -r $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
