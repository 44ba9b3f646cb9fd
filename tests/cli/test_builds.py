"""What gets compiled, from which files, and what the cache may serve."""

import os
import subprocess

from support import CC, TIMED_KERNEL, Case, config, cost, kernel, needs, needs_x86, timed_project


class BuildCase(Case):
    def ns(self, folder, *arguments, **options):
        """The time of the only cell."""
        (cell,) = folder.cells("--target", "native", *arguments, status=None, **options)
        self.assertEqual(cell["status"], "ok", cell.get("detail"))
        return round(cell["ns"])

    def times(self, repo, *arguments, **options):
        """The times of the only kernel at HEAD~ and at HEAD, of which the second must be the greater."""
        (result,) = repo.json("compare", "HEAD~", "HEAD", *arguments, status=1, **options)["results"]
        return round(result["a"]["ns"]), round(result["b"]["ns"])

    def spy(self):
        """A compiler that logs its arguments, and a function that lists the sources compiled since its last call."""
        log = self.scratch / "compiler.log"
        tools = self.folder({"spy-cc": f'#!/bin/sh\necho "$*" >> "{log}"\nexec {CC} "$@"\n'}, "tools")

        def compiled():
            lines = [line.split() for line in log.read_text().splitlines()]
            log.write_text("")
            words = [word for line in lines if "-c" in line for word in line]
            return sorted(word for word in words if word.startswith(("src/", "bench/")))

        return tools.path / "spy-cc", compiled


class SuiteKeys(BuildCase):
    def test_prepare_generates_a_header_in_each_revision(self):
        repo = self.repo({
            "perfhunt.yaml": config(prepare="mkdir gen && sed 's/^/#define NS /' ns.txt > gen/ns.h", include="gen"),
            "bench/work.c": kernel("NS", head='#include "ns.h"'),
            "ns.txt": "100\n",
        })
        repo.commit({"ns.txt": "300\n"})
        self.assertEqual(self.times(repo), (100, 300))
        self.assertEqual(self.ns(repo.write({"ns.txt": "500\n"})), 500)

    def test_prepare_may_generate_a_source(self):
        repo = self.repo({**timed_project(prepare="cp cost.in src/cost.c"), "cost.in": cost(70)})
        self.assertEqual(self.ns(repo), 70)
        repo.commit({"src/cost.c": None, "src/other.c": "int other;\n", "cost.in": cost(80)})
        self.assertEqual(self.ns(repo), 80)

    def test_a_failing_prepare_is_a_failed_build(self):
        (cell,) = self.repo(timed_project(prepare="echo no luck >&2; exit 3")).cells("--target", "native", status=2)
        self.assertEqual(cell["status"], "build-failed")
        self.assertIn("no luck", cell["detail"])

    def test_overlay_lends_a_header_that_is_newer_than_the_revision(self):
        repo = self.repo(timed_project(100))
        repo.commit({"src/cost.c": cost(200)})
        repo.write({"bench/work.c": kernel("cost() * SCALE", head='#include "../util/new.h"\nint cost(void);')})
        repo.write({"util/new.h": "#define SCALE 3\n"})
        self.assertIn("`overlay`", repo.run("compare", "HEAD~", "HEAD", status=2).out)
        self.assertEqual(self.times(repo.write({"perfhunt.yaml": config(overlay="util/*.h")})), (300, 600))

    READER = """\
        #include <perfhunt.h>
        #include <stdio.h>
        PH_KERNEL(work) {
            int ns = 0;
            fscanf(fopen("in/ns.txt", "r"), "%d", &ns);
            PH_LOOP { PH_ELAPSED_NS(ns); }
        }
        """

    def test_data_is_each_revisions_own_unless_overlaid(self):
        repo = self.repo({"perfhunt.yaml": config(data="in/*"), "bench/work.c": self.READER, "in/ns.txt": "100"})
        repo.commit({"in/ns.txt": "200"})
        self.assertEqual(self.times(repo), (100, 200))
        repo.write({"perfhunt.yaml": config(data="in/*", overlay="in/*")})
        self.assertTrue(repo.json("compare", "HEAD~", "HEAD")["results"][0]["identical"])

    def test_data_may_be_ignored_by_git(self):
        repo = self.repo({"perfhunt.yaml": config(data="in/*"), "bench/work.c": self.READER, ".gitignore": "in/\n"})
        self.assertEqual(self.ns(repo.write({"in/ns.txt": "40"}), "--rev", "HEAD"), 40)
        self.assertEqual(self.ns(repo.write({"in/ns.txt": "50"}), "--rev", "HEAD"), 50)

    def test_a_file_that_data_does_not_list_still_tells_revisions_apart(self):
        repo = self.repo({"perfhunt.yaml": config(), "bench/work.c": self.READER, "in/ns.txt": "100"})
        repo.commit({"in/ns.txt": "200"})
        self.assertEqual(self.times(repo), (100, 200))

    def test_compat_bridges_a_rename(self):
        project = timed_project(compat=["-Dcost=wrong", "-Dcost=old"])
        repo = self.repo({**project, "src/cost.c": "int old(void) { return 10; }"})
        repo.commit({"src/cost.c": cost(30)})
        self.assertEqual(self.times(repo), (10, 30))

    def test_env_reaches_the_kernel_and_the_command_line_wins(self):
        text = kernel('atoi(getenv("NS"))', head="#include <stdlib.h>")
        repo = self.repo({"perfhunt.yaml": config(env={"NS": 11}), "bench/work.c": text})
        self.assertEqual(self.ns(repo, env={"NS": "5"}), 11)
        self.assertEqual(self.ns(repo, "--env", "NS=22"), 22)
        self.assertAlmostEqual(repo.json("compare", "env=NS=10", "env=NS=30", status=1)["results"][0]["ratio"], 3)

    def test_cpus_sets_how_many_a_run_gets(self):
        head = "#include <sched.h>\n"
        head += "int cpus(void) { cpu_set_t s; sched_getaffinity(0, sizeof s, &s); return CPU_COUNT(&s); }"
        repo = self.repo({"bench/work.c": kernel("cpus()", head=head)})
        available = len(os.sched_getaffinity(0))
        for keys, expected in ({}, 1), ({"cpus": 2}, min(2, available)), ({"cpus": "all"}, available):
            with self.subTest(keys):
                repo.write({"perfhunt.yaml": config(flags="-D_GNU_SOURCE", **keys)})
                self.assertEqual(self.ns(repo), expected)

    def test_exclude_takes_a_source_out(self):
        repo = self.repo({**timed_project(100, exclude="src/another.c"), "src/another.c": cost(999)})
        self.assertEqual(self.ns(repo), 100)

    def test_libs_are_linked(self):
        library = self.folder({"cost.c": cost(100)}, "library")
        repo = self.repo({"perfhunt.yaml": config(libs=f"-L{library.path} -lcost"), "bench/work.c": TIMED_KERNEL})
        for ns in 100, 200:
            library.write({"cost.c": cost(ns)})
            subprocess.run(f"{CC} -c cost.c && ar rcs libcost.a cost.o", shell=True, cwd=library.path, check=True)
            self.assertEqual(self.ns(repo), ns)

    def test_a_shared_library_that_prepare_builds(self):
        keys = {"prepare": f"{CC} -shared -fPIC lib/cost.c -o libcost.so", "libs": "-L. -lcost"}
        repo = self.repo({
            "perfhunt.yaml": config(**keys, env={"LD_LIBRARY_PATH": "."}),
            "bench/work.c": TIMED_KERNEL,
            "lib/cost.c": cost(100),
        })
        repo.commit({"lib/cost.c": cost(200)})
        self.assertEqual(self.times(repo), (100, 200))

    @needs("g++" if CC == "gcc" else "clang++")
    def test_cflags_and_cxxflags_each_reach_one_language(self):
        repo = self.repo({
            "perfhunt.yaml": config(sources="src", flags="-DBOTH=1", cflags="-DONE=10", cxxflags="-DONE=200"),
            "bench/work.c": kernel("cost() + ONE + BOTH", head="int cost(void);"),
            "src/cost.cpp": 'extern "C" int cost() { try { throw ONE + BOTH; } catch (int ns) { return ns; } }\n',
        })
        self.assertEqual(self.ns(repo), 212)

    @needs("clang", "clang++")
    def test_a_standard_reaches_only_its_own_language(self):
        repo = self.repo({
            "perfhunt.yaml": config(flags="-std=c99"),
            "bench/work.cpp": kernel("cost() + __cplusplus % 10000", head='extern "C" int cost();'),
            "src/cost.c": cost("__STDC_VERSION__ == 199901 ? 10000 : 0"),
        })
        self.assertEqual(self.ns(repo, "--cc", "clang", "--flags=-std=c++11"), 11103)

    def test_a_variants_flags_come_after_the_suites(self):
        repo = self.repo(timed_project("NS", flags="-DNS=1"))
        self.assertEqual(self.ns(repo, "--flags=-UNS -DNS=2"), 2)

    def test_assembly_sources(self):
        repo = self.repo({
            "perfhunt.yaml": config(sources="src"),
            "bench/work.c": kernel("plain + expanded", head="extern int plain, expanded;"),
            "src/plain.s": ".data\n.globl plain\nplain: .long 5\n",
            "src/expanded.S": '#include "ns.h"\n.data\n.globl expanded\nexpanded: .long NS\n',
            "src/ns.h": "#define NS 10\n",
        })
        repo.commit({"src/ns.h": "#define NS 20\n"})
        self.assertEqual(self.times(repo), (15, 25))


class Layouts(BuildCase):
    def test_a_kernel_sees_each_revisions_header(self):
        repo = self.repo({"src/x.h": "#define NS 100\n"})
        repo.commit({"src/x.h": "#define NS 200\n"})
        repo.write({"src/x.h": "#define NS 900\n", "bench/work.c": kernel("NS", head='#include "../src/x.h"')})
        self.assertEqual(self.times(repo, "bench/work.c", "--cc", CC), (100, 200))
        self.assertEqual(self.times(repo, "work.c", "--cc", CC, cwd="bench"), (100, 200))
        self.assertEqual(self.times(repo.write({"perfhunt.yaml": config()})), (100, 200))

    def test_a_configuration_in_a_subfolder(self):
        files = {f"lib/{name}": text for name, text in timed_project("NS", flags="-include ../ns.h").items()}
        repo = self.repo({**files, "ns.h": "#define NS 100\n"})
        repo.commit({"ns.h": "#define NS 200\n"})
        self.assertEqual(self.times(repo, cwd="lib/src"), (100, 200))

    def test_paths_with_spaces_and_accents(self):
        self.env["XDG_CACHE_HOME"] = str(self.scratch / "mon caché, à moi")
        repo = self.repo(name="dépôt d'été")
        repo.commit({
            "perfhunt.yaml": config(kernels=["banc d'essai/*.c"], sources=["código fuente/*.c"], include=["en tête"]),
            "banc d'essai/noyau é.c": TIMED_KERNEL,
            "código fuente/coût 1.c": '#include "durée x.h"\n' + cost("NS"),
            "en tête/durée x.h": "#define NS 100\n",
        })
        repo.commit({"en tête/durée x.h": "#define NS 200\n"})
        self.assertEqual(self.times(repo), (100, 200))
        self.assertEqual(self.ns(repo.write({"en tête/durée x.h": "#define NS 300\n"})), 300)

    def test_each_revision_has_its_own_submodule_commit(self):
        library = self.repo({"cost.c": cost(100)}, "library")
        repo = self.repo({"perfhunt.yaml": config(sources="vendor/lib/*.c"), "bench/work.c": TIMED_KERNEL})
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib")
        repo.commit()
        inner = self.repo(name="repo/vendor/lib")
        inner.commit({"cost.c": cost(200)})
        repo.commit()
        self.assertEqual(self.times(repo), (100, 200))
        inner.write({"cost.c": cost(300)})
        self.assertEqual(self.ns(repo), 300)

    def test_a_linked_work_tree_has_its_own_files_and_shares_the_store(self):
        repo = self.repo(timed_project(100))
        repo.git("worktree", "add", "-b", "side", self.scratch / "linked")
        linked = self.repo(name="linked")
        linked.commit({"src/cost.c": cost(200)})
        self.assertEqual(self.times(linked), (100, 200))
        self.assertEqual(self.ns(linked), 200)
        self.assertEqual(repo.rows("SELECT branch FROM timings WHERE purpose = 'matrix'"), [("side",)])

    def test_a_header_behind_a_symbolic_link(self):
        repo = self.repo().write({**timed_project(), "src/cost.c": '#include "ns.h"\n' + cost("NS")})
        (repo.path / "src/ns.h").symlink_to("../real/ns.h")
        repo.commit({"real/ns.h": "#define NS 100\n"})
        repo.commit({"real/ns.h": "#define NS 200\n"})
        self.assertEqual(self.times(repo), (100, 200))

    def test_link_time_optimisation(self):
        repo = self.repo(timed_project(100))
        repo.commit({"src/cost.c": cost(200)})
        self.assertEqual(self.times(repo, "--flags=-O2 -flto"), (100, 200))

    @needs("clang", "ld.gold", "ld.bfd")
    def test_two_linkers_are_not_taken_for_one(self):
        repo = self.repo(timed_project())
        answer = repo.json("compare", "flags=-fuse-ld=bfd", "flags=-fuse-ld=gold", "--cc", "clang")
        self.assertFalse(answer["results"][0]["identical"])

    def test_a_shallow_clone(self):
        origin = self.repo(timed_project(50), "origin")
        for ns in 100, 200:
            origin.commit({"src/cost.c": cost(ns)})
        origin.git("clone", "-q", "--depth=2", origin.path.as_uri(), self.scratch / "repo")
        self.assertEqual(self.times(self.repo()), (100, 200))
        self.assertIn("shallow", self.repo().run("compare", "HEAD~2", status=2).err)

    def test_a_revision_where_a_file_and_a_folder_swap(self):
        repo = self.repo({**timed_project(100, prepare="test -e swap"), "swap": "a file"})
        repo.commit({"swap": None, "swap/inner": "a folder", "src/cost.c": cost(200)})
        self.assertEqual(self.times(repo), (100, 200))

    def test_a_repository_with_no_commit_and_a_folder_with_no_repository(self):
        self.assertEqual(self.ns(self.repo().write(timed_project(10))), 10)
        self.assertEqual(self.ns(self.folder(timed_project(20))), 20)

    def test_init_then_matrix(self):
        repo = self.repo({"src/cost.c": cost(1), "src/main.c": "int main(void) { return 0; }\n"})
        repo.run("init")
        self.assertEqual({cell["status"] for cell in repo.cells("--cc", CC, "--budget=0.1")}, {"ok"})


class NeverStale(BuildCase):
    def header_project(self, **keys):
        return {**timed_project(**keys), "src/cost.c": '#include "ns.h"\n' + cost("NS")}

    def test_an_edit_that_keeps_size_and_date(self):
        repo = self.repo({**self.header_project(), "src/ns.h": "#define NS 100\n"})
        self.assertEqual(self.ns(repo), 100)
        before = (repo.path / "src/ns.h").stat()
        repo.write({"src/ns.h": "#define NS 200\n"})
        os.utime(repo.path / "src/ns.h", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.ns(repo), 200)

    def test_a_new_header_earlier_on_the_include_path(self):
        repo = self.repo({**self.header_project(include=["first", "second"]), "second/ns.h": "#define NS 100\n"})
        self.assertEqual(self.ns(repo), 100)
        self.assertEqual(self.ns(repo.write({"first/ns.h": "#define NS 200\n"})), 200)
        self.assertEqual(self.ns(repo.write({"src/ns.h": "#define NS 300\n"})), 300)

    def test_headers_outside_the_repository(self):
        outside = self.folder({"first/other.h": "", "second/ns.h": "#define NS 100\n"}, "outside")
        repo = self.repo(self.header_project(include=[f"{outside.path}/first", f"{outside.path}/second"]))
        self.assertEqual(self.ns(repo), 100)
        outside.write({"second/ns.h": "#define NS 200\n"})
        self.assertEqual(self.ns(repo), 200)
        outside.write({"first/ns.h": "#define NS 300\n"})
        self.assertEqual(self.ns(repo), 300)

    def test_a_has_include_target_that_appears(self):
        header = '#if __has_include("fast.h")\n#define NS 50\n#else\n#define NS 100\n#endif\n'
        repo = self.repo({**self.header_project(), "src/ns.h": header})
        self.assertEqual(self.ns(repo), 100)
        self.assertEqual(self.ns(repo.write({"src/fast.h": ""})), 50)
        self.assertEqual(self.ns(repo.write({"src/fast.h": None})), 100)

    def test_incbin(self):
        source = r'__asm__(".data\nblob: .incbin \"ns.bin\"\n.text"); extern char blob[];' + "\n" + cost("blob[0]")
        repo = self.repo({**timed_project(), "src/cost.c": source, "ns.bin": bytes([10])})
        self.assertEqual(self.ns(repo), 10)
        repo.commit({"ns.bin": bytes([20])})
        self.assertEqual(self.ns(repo), 20)
        self.assertEqual(self.times(repo), (10, 20))

    def test_a_changed_wrapper_compiler(self):
        repo = self.repo(timed_project("NS"))
        for ns in 100, 200:
            tools = self.folder({"my-cc": f'#!/bin/sh\nexec {CC} -DNS={ns} "$@"\n'}, "tools")
            self.assertEqual(self.ns(repo, "--cc", tools.path / "my-cc"), ns)

    def test_a_changed_response_file(self):
        repo = self.repo({**timed_project("NS", flags="@flags.txt"), "flags.txt": "-DNS=100\n"})
        repo.commit({"flags.txt": "-DNS=200\n"})
        self.assertEqual(self.times(repo), (100, 200))

    def test_a_changed_include_path_in_the_environment(self):
        outside = self.folder({"a/ns.h": "#define NS 100\n", "b/ns.h": "#define NS 200\n"}, "outside")
        repo = self.repo(self.header_project())
        self.assertEqual(self.ns(repo, env={"CPATH": f"{outside.path}/a"}), 100)
        self.assertEqual(self.ns(repo, env={"CPATH": f"{outside.path}/b"}), 200)


class OnlyWhatIsNeeded(BuildCase):
    def test_each_needed_source_is_compiled_once_and_no_other(self):
        cc, compiled = self.spy()
        repo = self.repo({
            **timed_project(),
            "src/cost.c": "int base(void);\n" + cost("base()"),
            "src/base.c": "int base(void) { return 100; }\n",
            "src/unused.c": "int unused(void) { return does not compile; }\n",
        })
        self.assertEqual(self.ns(repo, "--cc", cc), 100)
        self.assertEqual(compiled(), ["bench/work.c", "src/base.c", "src/cost.c"])
        self.ns(repo, "--cc", cc, "--rev", "HEAD")
        self.assertEqual(compiled(), [])
        self.assertEqual(self.ns(repo.write({"src/base.c": "int base(void) { return 200; }\n"}), "--cc", cc), 200)
        self.assertEqual(compiled(), ["src/base.c"])

    def test_a_constructor_in_an_unreferenced_source_runs(self):
        repo = self.repo({**timed_project(), "src/cost.c": "int ns = 100;\n" + cost("ns")})
        repo.commit({"src/early.c": "extern int ns;\n__attribute__((constructor)) static void f(void) { ns = 200; }"})
        self.assertEqual(self.times(repo), (100, 200))

    def test_an_override_of_a_weak_symbol_wins(self):
        repo = self.repo({**timed_project(), "src/cost.c": "__attribute__((weak)) " + cost(100)})
        repo.commit({"src/strong.c": cost(200)})
        self.assertEqual(self.times(repo), (100, 200))

    def test_a_projects_own_version_of_a_libc_function_wins(self):
        repo = self.repo({**timed_project(), "src/cost.c": "int rand(void);\n" + cost("rand() == -1 ? 200 : 100")})
        repo.commit({"src/rand.c": "int rand(void) { return -1; }\n"})
        self.assertEqual(self.times(repo), (100, 200))

    def test_a_table_reached_through_a_pointer_is_part_of_the_code(self):
        source = "static const int TABLE[] = {1, NS};\nconst int *volatile table = TABLE;\n" + cost("table[1]")
        repo = self.repo({**timed_project(), "src/cost.c": source.replace("NS", "100")})
        repo.commit({"src/cost.c": source.replace("NS", "200")})
        self.assertEqual(self.times(repo), (100, 200))

    def test_a_source_may_have_a_main(self):
        repo = self.repo({**timed_project(), "src/cost.c": cost(100) + "int main(void) { return 1; }\n"})
        self.assertEqual(self.ns(repo), 100)

    @needs_x86
    def test_the_start_up_code_of_fast_math_makes_points_differ(self):
        head = "static int flushes(void) { return __builtin_ia32_stmxcsr() >> 15 & 1; }"
        folder = self.folder({"k.c": kernel("flushes() ? 100 : 300", head=head)})
        answer = folder.json("compare", "flags=-O2 -ffast-math", "flags=-O2", "k.c", "--cc", CC, status=1)
        self.assertAlmostEqual(answer["results"][0]["ratio"], 3)
