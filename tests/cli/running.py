"""For tests that act while perfhunt is running."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support import HANG_SECONDS, PERFHUNT, Outcome, check


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("gave up waiting")
        time.sleep(0.01)


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    return False


def finish(process, status):
    out, err = process.communicate(timeout=HANG_SECONDS)
    return check(Outcome(process.returncode, out, err), status)


@contextmanager
def running_until(path, folder, *arguments, env=None):
    """Starts perfhunt in a group of its own, and gives the process once `path` has a line."""
    with subprocess.Popen(
        [PERFHUNT, *map(str, arguments)],
        cwd=folder.path,
        env={**folder.env, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: process.poll() is not None or (path.exists() and path.read_text().endswith("\n")))
            if process.poll() is not None:
                raise AssertionError(f"it ended early: {finish(process, None)}")
            yield process
        finally:
            process.kill()
