"""A real sshd and a real Slurm on loopback, with keys, ports and configuration of their own in a scratch folder.

Each is a context manager that gives the environment for its clients, and raises Unavailable if it cannot start."""

import contextlib
import functools
import getpass
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

START_SECONDS = 30
NODES = ("node1", "node2")


class Unavailable(Exception):
    pass


def program(name: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not path:
        raise Unavailable(f"needs {name}")
    return path


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [each.getsockname()[1] for each in sockets]
    return ports


def wait_for(condition: Callable[[], object], seconds: float = START_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


@contextlib.contextmanager
def daemon(
    command: Sequence[str], log: Path, is_up: Callable[[], object], env: Mapping[str, str] | None = None
) -> Iterator[None]:
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env)
    try:
        if not wait_for(lambda: process.poll() is not None or is_up()) or process.poll() is not None:
            raise Unavailable(f"{log.stem} did not start: {log.read_text()[-500:]}")
        yield
    finally:
        process.terminate()
        try:
            process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def script(path: Path, body: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def sshd() -> Iterator[dict[str, str]]:
    """Its `ssh` reads no other configuration. Every name leads to this server, whose key is known; but `stranger` has
    an unknown key, and nothing listens for `down`."""
    server, client, keygen = map(program, ("sshd", "ssh", "ssh-keygen"))
    with tempfile.TemporaryDirectory(prefix="perfhunt-sshd-") as name, socket.socket() as closed:
        folder, (port,) = Path(name), free_ports(1)
        closed.bind(("127.0.0.1", 0))
        for key in ("host", "user"):
            subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text("known " + (folder / "host.pub").read_text())
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            f"PidFile none\nStrictModes no\nAuthenticationMethods publickey\nPermitUserRC no\n"
            f"SetEnv HOME={folder}\n"
        )
        (folder / "ssh_config").write_text(
            f"Host down\nPort {closed.getsockname()[1]}\nHost stranger\nHostKeyAlias unknown\n"
            f"Host *\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias known\nIdentityFile {folder}/user\n"
            f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\n"
            f"GlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n"
        )
        script(folder / "bin/ssh", f'exec {shlex.quote(client)} -F {folder}/ssh_config "$@"')
        # An sshd that root starts insists on this empty folder, which only the system's service would have made.
        if os.getuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        log = folder / "sshd.log"
        login = [f"{folder}/bin/ssh", "-nTo", "BatchMode=yes", "any", "true"]
        # PAM needs root and fails in some containers; but without it, an account that has no password is refused.
        for pam in ("no", "yes"):
            command = [server, "-D", "-e", "-f", f"{folder}/sshd_config", f"-oUsePAM={pam}"]
            with daemon(command, log, lambda: "listening" in log.read_text()):
                if subprocess.run(login, capture_output=True).returncode == 0:
                    yield {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
                    return
        raise Unavailable(f"sshd refuses this user: {log.read_text()[-500:]}")


def slurm_config(folder: Path) -> str:
    controller, *ports = free_ports(1 + len(NODES))
    user, cpus = getpass.getuser(), os.cpu_count()
    return "\n".join([
        f"ClusterName=perfhunt\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}",
        f"SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={folder}/munge.socket",
        f"StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool-%n\nMailProg=/bin/true",
        f"SlurmctldPidFile={folder}/slurmctld.pid\nSlurmdPidFile={folder}/slurmd-%n.pid",
        "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nSlurmdParameters=config_overrides",
        "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nReturnToService=2",
        "SchedulerType=sched/builtin\nSchedulerParameters=sched_min_interval=0\nSelectType=select/cons_tres",
        *(f"NodeName={node} NodeAddr=127.0.0.1 Port={port} CPUs={cpus} Features={node}"
          for node, port in zip(NODES, ports)),
        f"PartitionName=main Nodes={','.join(NODES)} Default=YES State=UP",
        f"PartitionName=closed Nodes={NODES[0]} State=DOWN\n",
    ])


def called_localhost(folder: Path) -> dict[str, str]:
    """Slurm's daemons listen at the address of the machine's name, which need not be loopback. So they get another."""
    source = '#include <string.h>\nint gethostname(char *to, size_t size) { return !strncpy(to, "localhost", size); }'
    subprocess.run([program("cc"), "-shared", "-fPIC", "-xc", "-", "-o", folder / "name.so"], input=source.encode(),
                   check=True)
    return {"LD_PRELOAD": f"{folder}/name.so"}


@contextlib.contextmanager
def slurm() -> Iterator[dict[str, str]]:
    """The partition `main` has both NODES, each with its name as a feature. Jobs in `closed` stay queued."""
    munged, controller, node_daemon = map(program, ("munged", "slurmctld", "slurmd"))
    sinfo, scancel = map(program, ("sinfo", "scancel"))
    with tempfile.TemporaryDirectory(prefix="perfhunt-slurm-") as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(slurm_config(folder))
        own = {"SLURM_CONF": f"{folder}/slurm.conf"}
        env = {"PATH": os.environ["PATH"], **own, **called_localhost(folder)}

        def is_idle(node: str) -> bool:
            state = subprocess.run([sinfo, "-hp", "main", "-n", node, "-o", "%t"], env=env, capture_output=True)
            return state.stdout.strip() == b"idle"

        files = [f"--{option}={folder}/munge.{suffix}" for option, suffix in
                 (("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed"))]
        stack.enter_context(daemon([munged, "-F", "--force", *files], folder / "munged.log",
                                   (folder / "munge.pid").exists))
        log = folder / "slurmctld.log"
        stack.enter_context(daemon([controller, "-D"], log, lambda: "primary" in log.read_text(), env))
        for node in NODES:
            stack.enter_context(daemon([node_daemon, "-D", "-N", node], folder / f"slurmd-{node}.log",
                                       functools.partial(is_idle, node), env))
        stack.callback(lambda: subprocess.run([scancel, "--name=perfhunt"], env=env))
        yield own
