"""Writes the git repositories that the examples search."""

import argparse
import subprocess
from pathlib import Path

AUTHORS = ["Ada", "Brook", "Chen", "Dara"]


class History:
    """A line of commits on main, whose first has the tag v1.0."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.stream: list[str] = []

    def commit(self, subject: str, files: dict[str, str]) -> None:
        self.files |= files
        mark = len(self.stream) + 1
        author = AUTHORS[len(subject) % len(AUTHORS)]
        lines = [
            f"commit refs/heads/main\nmark :{mark}",
            f"committer {author} <{author.lower()}@example.org> {1_700_000_000 + 50_000 * mark} +0000",
            f"data {len(subject)}\n{subject}",
            *(f"M 644 inline {path}\ndata {len(text.encode())}\n{text}" for path, text in files.items()),
        ]
        self.stream.append("\n".join(lines) + "\n")

    def append(self, subject: str, additions: dict[str, str]) -> None:
        self.commit(subject, {path: self.files.get(path, "") + text for path, text in additions.items()})

    def save(self, folder: Path) -> list[str]:
        """Returns the commits' ids, oldest first."""

        def git(*arguments: str, stdin: str = "") -> str:
            command = ["git", "-C", str(folder), *arguments]
            return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

        git("init", "-q", "-b", "main")
        git("fast-import", "--quiet", stdin="".join(self.stream) + "reset refs/tags/v1.0\nfrom :1\n")
        git("checkout", "-q", "-f", "main")
        return git("rev-list", "--reverse", "main").split()


def new_folder(description: str) -> Path:
    """Makes the folder that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder: Path = parser.parse_args().folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        parser.error(f"{folder} is in use; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
