# make         build/perfhunt
# make test    unit and command-line tests
# make lint    formatters and linters

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := glib-2.0 libgit2 sqlite3 libpcre2-8 yaml-0.1 jansson libelf

PROJECT_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wshadow $(WERROR) -I. \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
PROJECT_LIBS = $(shell pkg-config --libs $(PACKAGES)) -lm

SOURCES := $(filter-out cmd/templates/% cmd/main.c,$(wildcard cmd/*.c cmd/*/*.c core/*/*.c probes/*.c store/*.c))
EMBEDDED := $(wildcard store/*.sql probes/runtime/* cmd/templates/*)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(EMBEDDED:%=$(BUILD)/embedded/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

.PHONY: all clean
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

clean:
	$(RM) -r $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
