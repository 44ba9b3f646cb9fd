"""make install and make uninstall, and what they put in place."""

import re
import subprocess
from pathlib import Path

from support import PERFHUNT, ROOT, Case, kernel, needs


@needs("make")
class Installed(Case):
    def setUp(self):
        super().setUp()
        self.stage = self.scratch / "a stage"
        self.prefix = self.stage / "opt/ph"
        self.make("install")
        self.commands = re.findall(r"(?m)^  ([a-z]+) +[A-Z]", self.folder().run("--help").out)

    def call(self, *argv, cwd=ROOT):
        env = {**self.env, "PATH": f"{self.prefix}/bin:{self.env['PATH']}"}
        done = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def make(self, target):
        build = Path(PERFHUNT).parent
        self.call("make", target, f"BUILD={build}", f"--old-file={PERFHUNT}", f"DESTDIR={self.stage}", "PREFIX=/opt/ph")

    def test_it_runs_and_its_header_serves_an_editor(self):
        folder = self.folder({"k.c": kernel(100)})
        self.assertIn("100 ns", self.call("perfhunt", "matrix", "k.c", "--cc", "cc", cwd=folder.path))
        self.call("cc", "-fsyntax-only", f"-I{self.prefix}/include", folder.path / "k.c")

    def test_each_command_has_a_manual_page_with_its_options(self):
        self.assertIn("bisect", self.commands)
        for command in self.commands:
            page = (self.prefix / f"share/man/man1/perfhunt-{command}.1").read_text().replace("\\-", "-")
            self.assertIn(".SH EXAMPLES", page)
            for option in re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", self.folder().run(command, "--help").out):
                self.assertRegex(page, rf"(?m)^\.B .*{option}")

    @needs("bash")
    def test_bash_completes_commands_options_and_branches(self):
        repo = self.repo({"a": ""})
        repo.git("branch", "ma$(false)")
        script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _perfhunt perfhunt; printf "%s\\n" "${COMPREPLY[@]}"'
        source = self.prefix / "share/bash-completion/completions/perfhunt"
        for words, expected in [(["bi"], "bisect"), (["bisect", "--fa"], "--faster"), (["bisect", "ma"], "ma$(false) main")]:
            self.assertEqual(self.call("bash", "-c", script, source, "perfhunt", *words, cwd=repo.path).split(), expected.split())

    @needs("zsh")
    def test_zsh_completes_commands_and_options(self):
        script = '_describe() { print -l -- ${(P)2} }; words=("$@"); CURRENT=$#; PREFIX=$words[-1]; f() { . $file }; f'
        script = f"file='{self.prefix}/share/zsh/site-functions/_perfhunt'; {script}"
        offered = self.call("zsh", "-fc", script, "zsh", "perfhunt", "b")
        self.assertEqual(re.findall(r"(?m)^\w+", offered), self.commands)
        self.assertIn("--faster:Look for a speed-up\n", self.call("zsh", "-fc", script, "zsh", "perfhunt", "bisect", "--f"))

    def test_uninstall_leaves_no_file(self):
        self.make("uninstall")
        self.assertEqual([path for path in self.stage.rglob("*") if not path.is_dir()], [])
