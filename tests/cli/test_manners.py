"""What perfhunt leaves behind, and how it behaves on a terminal and under signals."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

from running import finish, is_running, running_until, wait_until
from support import CC, PERFHUNT, Case, Outcome, check, config, cost, kernel, timed_project

SCRIBBLER = kernel(
    "scribble() + cost()",
    head="""\
#include <stdio.h>
int cost(void);
static int scribble(void) {
    static int is_done;
    if (!is_done++) {
        fclose(fopen("new.txt", "w"));
        fclose(fopen("README", "w"));
    }
    return 0;
}""",
)


def contents(folder):
    paths = (path for path in folder.rglob("*") if not path.is_relative_to(folder / ".git/perfhunt"))
    return {(path, path.is_file() and (hash(path.read_bytes()), path.stat().st_mtime_ns)) for path in paths}


class UsersFiles(Case):
    def check_untouched(self, **keys):
        repo = self.repo({**timed_project(100, **keys), "bench/work.c": SCRIBBLER, "README": "precious\n"})
        repo.commit({"src/cost.c": cost(200)})
        repo.write({"src/cost.c": cost(300)}).git("add", "src")
        repo.write({"src/cost.c": cost(400), "untracked.txt": "mine\n"})
        before = contents(repo.path)
        repo.run("matrix", "--target", "native")
        repo.run("compare", "HEAD", status=1)
        repo.run("bisect", "HEAD~", "HEAD")
        self.assertEqual(contents(repo.path), before)

    def test_a_kernel_that_writes_files(self):
        self.check_untouched()

    def test_a_prepare_that_writes_files(self):
        self.check_untouched(prepare="echo more >> README; rm -f untracked.txt; touch made.h; git tag made || true")

    def test_flags_that_make_the_compiler_write_files(self):
        self.check_untouched(flags="-MD -save-temps -fstack-usage")


class Interruption(Case):
    def interrupt(self, repo, number, *arguments):
        """Signals a matrix once something has written its process id to $PIDS, and checks that all of those end."""
        pids = self.scratch / "pids"
        with running_until(pids, repo, "matrix", "--target", "native", *arguments, env={"PIDS": str(pids)}) as process:
            process.send_signal(number)
            outcome = finish(process, -number)
        wait_until(lambda: not any(map(is_running, pids.read_text().split())))
        return outcome

    def test_ctrl_c_keeps_what_was_measured_and_leaves_no_child(self):
        stuck = """
            #include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            static int hang(void) {
                static int calls;
                if (!calls++)
                    return 1;
                int child = fork();
                if (child) {
                    FILE *pids = fopen(getenv("PIDS"), "w");
                    fprintf(pids, "%d %d\\n", getpid(), child);
                    fclose(pids);
                }
                return sleep(600);
            }"""
        kernels = kernel(10, "first") + kernel("hang()", "stuck", stuck)
        repo = self.repo({"perfhunt.yaml": config(), "bench/k.c": kernels})
        self.assertIn("interrupted", self.interrupt(repo, signal.SIGINT, "--timeout=600").err)
        self.assertEqual(repo.rows("SELECT kernel FROM timings WHERE median_ns"), [("first",)])
        self.assertEqual(repo.rows("SELECT exit_status FROM runs"), [(130,)])

    def test_termination_during_a_build_leaves_no_child(self):
        repo = self.repo(timed_project(prepare='sleep 600 & echo $$ $! > "$PIDS"; wait'))
        self.interrupt(repo, signal.SIGTERM)


class Terminal(Case):
    def on_terminal(self, **env):
        folder = self.folder({"k.c": kernel(10, "one") + kernel(20, "two")})
        screen, terminal = pty.openpty()
        command = [PERFHUNT, "matrix", "k.c", "--cc", CC, "--target", "native"]
        env = {**self.env, "TERM": "xterm", **env}
        with subprocess.Popen(command, cwd=folder.path, env=env, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            # Linux reports the end of a terminal's output as an error.
            with suppress(OSError):
                while block := os.read(screen, 4096):
                    shown += block
            os.close(screen)
        return check(Outcome(process.returncode, "", shown.decode()), 0).err

    def test_colour_and_a_progress_line_with_an_estimate(self):
        shown = self.on_terminal()
        self.assertRegex(shown, r"\x1b\[\d+mbest")
        self.assertRegex(shown, r"\rtiming two \(2 of 2\); about \d+ s to go\x1b\[K\r\x1b\[K")

    def test_no_color(self):
        self.assertNotRegex(self.on_terminal(NO_COLOR="1"), r"\x1b\[[\d;]*m")

    def test_a_dumb_terminal_gets_no_escapes(self):
        self.assertNotIn("\x1b", self.on_terminal(TERM="dumb"))

    def test_a_pipe_gets_plain_lines(self):
        outcome = self.repo(timed_project()).run("matrix", "--target", "native", env={"TERM": "xterm"})
        self.assertIn("timing work (1 of 1)\n", outcome.err)
        self.assertNotIn("\x1b", outcome.out + outcome.err)
