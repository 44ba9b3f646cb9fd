CFLAGS ?= -O2

out/type_hash.h: out/generate
	out/generate >$@

out/generate: generate.c $(wildcard src/*)
	mkdir -p out
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

.DELETE_ON_ERROR:
