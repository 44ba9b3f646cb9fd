"""Each kind of repository works, or is refused with a command that cures it. No tree writes outside its folder."""

import hashlib
import os
import re
import shutil
import subprocess
import unittest
import zlib
from pathlib import Path

from support import CC, TIMED_KERNEL, Case, Repo, config, cost, kernel, needs, timed_project

GIT_VERSION = tuple(map(int, re.findall(r"\d+", subprocess.getoutput("git --version"))[:2]))


def needs_git(*version):
    return unittest.skipIf(GIT_VERSION < version, f"needs git {version[0]}.{version[1]}")


class RepositoryCase(Case):
    def setUp(self):
        super().setUp()
        # libgit2 1.5 leaks PCRE2's match data as it opens a repository of format version 1.
        (self.scratch / "known-leaks").write_text("leak:libpcre2-8\n")
        self.env["LSAN_OPTIONS"] = f"suppressions={self.scratch}/known-leaks:print_suppressions=0"

    def history(self, *init_options, name="origin"):
        """`work` takes 100 ns at v1, and 200 from the commit after it. `prepare` has the work tree copied."""
        (self.scratch / name).mkdir()
        subprocess.run(["git", "init", "-qb", "main", *init_options, self.scratch / name], env=self.env, check=True)
        repo = self.repo(name=name)
        repo.commit({**timed_project(100, prepare="test ! -e junk.o"), ".gitignore": "*.o\n", "doc/a": "a"}, tag="v1")
        self.culprit = repo.commit({"src/cost.c": cost(200)})
        repo.commit({"src/cost.c": cost("100 + 100")})
        repo.git("config", "uploadpack.allowFilter", "true")
        return repo

    def clone(self, origin, *options, name="clone"):
        origin.git("clone", "-q", *options, origin.path.as_uri(), self.scratch / name)
        return Repo(self.scratch / name, self.env)

    def assert_works(self, repo, culprit=None, **options):
        repo.write({"junk.o": ""})
        answer = repo.json("bisect", "v1", **options)
        self.assertEqual([found["commit"] for found in answer["culprits"]], [culprit or self.culprit])
        (result,) = repo.json("compare", "v1", status=1, **options)["results"]
        self.assertAlmostEqual(result["ratio"], 2)
        return answer

    def cure(self, repo, cause, *arguments, **options):
        """Checks that a command is refused for `cause`, and runs the cure that it names."""
        outcome = repo.run(*arguments or ("bisect", "v1"), status=2, **options)
        said = outcome.out + outcome.err
        self.assertIn(cause, said)
        command = re.search(r"`(git [^`]*)`", said)
        self.assertTrue(command, said)
        done = subprocess.run(command[1], shell=True, cwd=repo.path, env=self.env, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, f"{said}{done.stderr.decode()}")


class Kinds(RepositoryCase):
    def test_ways_of_keeping_the_index_and_the_objects(self):
        repo = self.history()
        repo.git("config", "core.repositoryFormatVersion", "1")
        for setting in "extensions.worktreeConfig", "extensions.preciousObjects", "feature.manyFiles", "core.autocrlf":
            repo.git("config", setting, "true")
        repo.git("repack", "-q", "-a", "--write-midx")
        repo.git("commit-graph", "write", "--reachable")
        repo.git("pack-refs", "--all")
        repo.git("update-index", "--index-version=4", "--split-index")
        repo.git("checkout", "-q", "--detach")
        self.assert_works(repo)

    def test_borrowed_objects_and_a_separate_git_folder(self):
        origin = self.history()
        self.assert_works(self.clone(origin, "--reference", origin.path, "--separate-git-dir", self.scratch / "git"))

    def test_a_linked_work_tree_of_a_shallow_clone(self):
        clone = self.clone(self.history(), "--depth=1")
        clone.git("worktree", "add", "-q", "../linked")
        linked = Repo(self.scratch / "linked", self.env)
        self.cure(linked, "shallow")
        self.assert_works(linked)

    @needs_git(2, 48)
    def test_a_relative_work_tree(self):
        self.history().git("worktree", "add", "-q", "--relative-paths", "../linked")
        self.assert_works(Repo(self.scratch / "linked", self.env))

    @needs_git(2, 36)
    def test_partial_clones(self):
        origin = self.history()
        for name, options in {
            "blobless": ["--filter=blob:none"],
            "treeless": ["--filter=tree:0", "--origin=upstream"],
            "limited": ["--filter=blob:limit=1"],
        }.items():
            with self.subTest(name):
                clone = self.clone(origin, *options, name=name)
                if name == "limited":
                    clone.git("config", "extensions.partialClone", "origin")
                self.cure(clone, "partial clone")
                self.assert_works(clone)

    def test_a_partial_clone_that_has_only_the_ends(self):
        clone = self.clone(self.history(), "--filter=tree:0")
        clone.git("archive", "-o", self.scratch / "v1.tar", "v1")
        self.assertIn("partial clone", clone.run("bisect", "v1", status=2).err)

    def test_a_sparse_checkout_that_has_what_the_suite_needs(self):
        repo = self.history()
        repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src", "bench")
        self.assert_works(repo)

    def test_a_sparse_checkout_that_lacks_the_kernels(self):
        repo = self.history()
        repo.git("sparse-checkout", "set", "--cone", "src")
        self.cure(repo, "sparse")
        self.assert_works(repo)

    def test_a_sparse_checkout_that_lacks_a_source_is_not_timed_without_it(self):
        repo = self.history()
        repo.commit({"bench/work.c": TIMED_KERNEL + "__attribute__((weak)) " + cost(1)})
        repo.git("sparse-checkout", "set", "--cone", "bench")
        repo.run("compare", "v1", "HEAD", status=1)
        self.cure(repo, "sparse", "compare", "v1")
        self.assert_works(repo)

    @needs_git(2, 46)
    def test_reftable(self):
        repo = self.history("--ref-format=reftable")
        self.cure(repo, "reftable")
        self.assert_works(repo)

    def test_sha256(self):
        repo = self.history("--object-format=sha256")
        self.cure(repo, "SHA-256")
        copy = Repo(self.scratch / "origin-sha1", self.env)
        self.assert_works(copy, copy.git("rev-parse", "HEAD~"))

    def test_replaced_commits_are_read_as_they_are_stored(self):
        repo = self.history()
        repo.git("replace", "--graft", "HEAD", "v1")
        self.assertIn("--no-replace-objects", " ".join(self.assert_works(repo)["notes"]))

    def test_grafts(self):
        repo = self.history()
        repo.write({".git/info/grafts": f"{repo.git('rev-parse', 'v1')}\n"})
        self.assertIn("grafts", " ".join(self.assert_works(repo)["notes"]))

    @unittest.skipUnless(os.getuid() == 0, "needs root, to give a repository away")
    def test_another_owner(self):
        repo = self.history(name="it's theirs")
        subprocess.run(["chown", "-R", "12345", repo.path], check=True)
        self.cure(repo, "another user", "bisect", "v1", cwd="src")
        self.assert_works(repo)
        (self.scratch / ".gitconfig").write_text("[safe]\n\tdirectory = *\n")
        self.assert_works(repo)
        (self.scratch / ".gitconfig").write_text("[safe]\n\tdirectory = *\n\tdirectory =\n")
        self.assertIn("another user", repo.run("bisect", "v1", status=2).err)

    def test_a_bare_repository(self):
        origin = self.history()
        origin.git("clone", "-q", "--bare", ".", "../bare.git")
        bare = self.folder(name="bare.git")
        self.assertIn("`git worktree add FOLDER`", bare.run("bisect", "v1", status=2).err)
        origin.git("-C", bare.path, "worktree", "add", "-q", "../linked")
        self.assert_works(Repo(self.scratch / "linked", self.env))

    def test_a_work_tree_whose_repository_has_moved(self):
        repo = self.history()
        repo.git("worktree", "add", "-q", "../linked")
        repo.path.rename(self.scratch / "moved")
        said = self.folder(name="linked").run("matrix", status=2).err
        self.assertIn("`git worktree repair`", said)

    def test_a_branch_with_no_commit(self):
        self.assertIn("no commits yet", self.repo().write(timed_project()).run("compare", "HEAD", status=2).err)

    def test_the_variables_of_a_hook(self):
        repo = self.history()
        repo.write({"perfhunt.yaml": config(prepare="git tag made || true")})
        repo.git("worktree", "add", "-q", "../linked")
        hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index", "GIT_PREFIX": ""}
        self.assert_works(repo, env=hook)
        linked = Repo(self.scratch / "linked", self.env)
        self.assert_works(linked, env={"GIT_DIR": str(repo.path / ".git/worktrees/linked")})
        self.assertEqual(repo.git("tag"), "v1")

    def test_a_repository_that_only_the_environment_names(self):
        repo = self.history()
        (repo.path / ".git").rename(self.scratch / "elsewhere.git")
        named = {"GIT_DIR": str(self.scratch / "elsewhere.git"), "GIT_WORK_TREE": str(repo.path)}
        self.assert_works(repo, env=named, cwd="src")
        self.assert_works(repo, env={"GIT_DIR": "../elsewhere.git"})
        self.assertIn("GIT_DIR", repo.run("bisect", "v1", status=2, env={"GIT_DIR": "absent"}).err)


class LargeFiles(RepositoryCase):
    READER = kernel(
        "size()",
        head="#include <sys/stat.h>\n"
        'static long size(void) { struct stat s; stat("input.bin", &s); return s.st_size; }',
    )

    def pointer(self, repo, size):
        """Stores a file of `size` as Git LFS does, and gives its pointer."""
        oid = hashlib.sha256(bytes(size)).hexdigest()
        repo.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": bytes(size)})
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n"

    def project(self):
        repo = self.repo()
        files = {"perfhunt.yaml": config(data="input.bin"), "bench/k.c": self.READER}
        repo.commit({**files, "input.bin": self.pointer(repo, 1000), "logo.png": self.pointer(repo, 5)}, tag="v1")
        repo.commit({"input.bin": self.pointer(repo, 3000)})
        return repo

    def test_a_pointer_stands_for_its_content(self):
        (result,) = self.project().json("compare", "v1", "HEAD", status=1)["results"]
        self.assertAlmostEqual(result["ratio"], 3)

    def test_a_pointer_is_never_timed_in_place_of_data(self):
        repo = self.project()
        self.assertIn("`git lfs pull`", repo.run("matrix", status=2).err)
        shutil.rmtree(repo.path / ".git/lfs")
        self.assertIn("`git lfs fetch --all`", repo.run("compare", "v1", "HEAD", status=2).err)


class UnsafeTrees(RepositoryCase):
    def store(self, repo, kind, body):
        """Writes an object without git, which would refuse some of these."""
        data = f"{kind} {len(body)}\0".encode() + body
        oid = hashlib.sha1(data).hexdigest()
        if not (repo.path / f".git/objects/{oid[:2]}/{oid[2:]}").exists():
            repo.write({f".git/objects/{oid[:2]}/{oid[2:]}": zlib.compress(data)})
        return oid

    def tree(self, repo, entries):
        """Of (name, content): bytes are a file, a Path is a link and a list is a folder."""
        body = b""
        for name, content in entries:
            if isinstance(content, list):
                mode, oid = "40000", self.tree(repo, content)
            else:
                mode = "120000" if isinstance(content, Path) else "100644"
                oid = self.store(repo, "blob", bytes(content))
            body += f"{mode} {name}\0".encode() + bytes.fromhex(oid)
        return self.store(repo, "tree", body)

    def commit(self, repo, entries):
        tree = self.tree(repo, [*entries, ("src", [("cost.c", cost(100).encode())])])
        person = "Ada <ada@example.com> 1700000000 +0000"
        return self.store(repo, "commit", f"tree {tree}\nauthor {person}\ncommitter {person}\n\nOdd\n".encode())

    def test_unsafe_names_are_refused(self):
        repo = self.repo(timed_project())
        planted = [("planted", b"x")]
        for name, content in (
            ("..", [("..", planted)]),
            (".", planted),
            (".git", planted),
            (".GIT", planted),
            ("../../planted", b"x"),
            (str(self.scratch / "planted"), b"x"),
            ("deep", [("..", [("..", [("..", planted)])])]),
        ):
            with self.subTest(name):
                self.assertIn("not safe", repo.run("compare", self.commit(repo, [(name, content)]), status=2).err)
        self.assertEqual([*self.scratch.rglob("planted"), *self.cache.rglob("planted")], [])

    def test_a_link_in_the_way_is_never_written_through(self):
        outside = self.folder({"work.c": "mine", "theirs": "mine"}, "outside").path
        repo = self.repo({f"sub/{path}": text for path, text in timed_project(sources="../src/*.c").items()})
        before = {path: path.read_bytes() for path in outside.rglob("*")}
        folder = [("theirs", b"x"), ("new", [("file", b"x")])]
        commits = [
            self.commit(repo, entries)
            for entries in (
                [("d", outside), ("d", folder)],
                [("d", folder), ("d", outside)],
                [("d", outside)],
                [("d", folder)],
                [("f", outside / "theirs"), ("f", b"x")],
                [("sub", outside)],
                [("sub", [("bench", outside)])],
                [("sub", [("bench", [("work.c", outside / "work.c")])])],
            )
        ]
        revisions = [word for commit in commits * 2 for word in ("--rev", commit)]
        cells = repo.cells("--target", "native", *revisions, cwd="sub")
        self.assertEqual({round(cell["ns"]) for cell in cells}, {100})
        own = "{overlay: bench, build: touch built, run: echo 100 ns, pattern: '(?<value>100) (?<unit>ns)'}"
        repo.write({"sub/perfhunt.yaml": f"suites: {{own: {own}}}"})
        for commit in commits:
            self.assertEqual(repo.cells("--rev", commit, cwd="sub")[0]["status"], "ok")
        self.assertEqual({path: path.read_bytes() for path in outside.rglob("*")}, before)

    def test_a_link_in_place_of_the_configurations_folder(self):
        outside = self.folder({"k.c": kernel(5)}, "outside").path
        text = config(kernels=str(outside / "k.c"), prepare="touch planted")
        repo = self.repo({"a/b/perfhunt.yaml": text})
        repo.run("matrix", "--target", "native", "--rev", self.commit(repo, [("a", outside)]), cwd="a/b")
        self.assertEqual(list(outside.iterdir()), [outside / "k.c"])

    def test_a_tree_that_multiplies_itself_is_refused(self):
        repo = self.repo(timed_project())
        oid = self.tree(repo, [("file", b"x")])
        for _ in range(12):
            oid = self.store(repo, "tree", b"".join(b"40000 %d\0" % i + bytes.fromhex(oid) for i in range(10)))
        commit = repo.git("commit-tree", "-m", "Many", oid)
        self.assertIn("files and folders", repo.run("compare", commit, status=2).err)


class Names(RepositoryCase):
    ODD = "l'été \"x\" $y; [z] %s #1"

    def check_odd_names(self, **env):
        self.env.update(env, XDG_CACHE_HOME=str(self.scratch / f"{self.ODD} cache"))
        repo = self.repo(name=self.ODD)
        folder = f"src/{self.ODD}"
        text = config(sources="src/**/*.c", kernels=[f"{self.ODD}/*.c"], include=["é's"])
        source = f"{folder}/-{self.ODD}.c"
        files = {"perfhunt.yaml": text, f"{self.ODD}/k é.c": TIMED_KERNEL, source: '#include "ü.h"\n' + cost("NS")}
        repo.commit({**files, "é's/ü.h": "#define NS 100\n"}, tag="v1")
        commit = repo.commit({"é's/ü.h": "#define NS 250\n"}, "Ralentir l'été")
        (culprit,) = repo.json("bisect", "v1", "HEAD", "--threshold=2.5", cwd=folder)["culprits"]
        self.assertEqual(culprit["commit"], commit)
        self.assertAlmostEqual(culprit["ratio"], 2.5)
        self.assertIn("Ralentir l'été", repo.run("bisect", "v1", "HEAD").out)
        self.assertRegex(repo.run("compare", "v1", "k é.c", cwd=self.ODD, status=1).out, r"2\.50?x")
        repo.write({"é's/ü.h": "#define NS 500\n"})
        self.assertRegex(repo.run("compare", "v1", cwd="é's", status=1).out, r"5\.00?x")
        self.assertIn("0.25", repo.run("sql", "SELECT 1 / 4.0").out)
        self.assertIn("Examples", repo.run("bisect", "--help").out)

    def test_in_the_c_locale(self):
        self.check_odd_names(LC_ALL="C")

    @needs("localedef")
    def test_in_a_locale_with_a_decimal_comma(self):
        command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.scratch / "de_DE"]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            self.skipTest("needs the sources of locales")
        self.check_odd_names(LOCPATH=str(self.scratch), LC_ALL="de_DE")

    def test_names_that_are_not_utf8_or_hold_a_line_break(self):
        repo = self.repo(timed_project(100, sources="src/**/*.c"))
        source = os.fsdecode(b"src/caf\xe9/two\nlines.c")
        repo.commit({"src/cost.c": None, source: cost(100)}, tag="v1")
        culprit = repo.commit({source: cost(200)})
        for _cache in "cold", "warm":
            self.assertEqual(repo.json("bisect", "v1", "HEAD", "--cc", CC)["culprits"][0]["commit"], culprit)
        repo.write({source: cost(300)})
        self.assertAlmostEqual(repo.json("compare", "v1", status=1)["results"][0]["ratio"], 3)
