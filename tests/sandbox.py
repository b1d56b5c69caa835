"""Run shell commands in Linux namespaces of their own, which have no network but loopback and may mount what they like.

Nothing can leave, and the kernel and a name server of ours tell what tried to, from native code too.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[1]
UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
SIOCSIFFLAGS, SIOCSIFADDR = 0x8914, 0x8916
RESOLVER = {"resolv.conf": "nameserver 127.0.0.1", "nsswitch.conf": "hosts: files dns", "hosts": "127.0.0.1 localhost"}


class Result(NamedTuple):
    status: int
    output: str
    errors: str
    looked_up: list[str]
    unrouted: int  # attempts to reach an address that loopback does not have


def sandboxed(script, folder, **variables):
    """Run `script` in `folder`, with `folder/home` as its home and none of the caller's settings for libraries."""
    if subprocess.run(" ".join([*UNSHARE, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("this machine does not allow user namespaces")
    (folder / "home").mkdir(exist_ok=True)
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "HOME": str(folder / "home"),
        "OMP_NUM_THREADS": "1",
        **{name: str(value) for name, value in variables.items()},
    }
    command = [*UNSHARE, sys.executable, "-m", "tests.sandbox", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return Result(*json.loads(done.stdout))


def set_loopback(request, value):
    with socket.socket() as handle:
        fcntl.ioctl(handle, request, struct.pack("16sH22x", b"lo", value))


def _refuse_names(server, names):
    while True:
        query, sender = server.recvfrom(512)
        labels, rest = [], query[12:]
        while length := rest[0]:
            labels.append(rest[1 : 1 + length].decode())
            rest = rest[1 + length :]
        names.add(".".join(labels))
        server.sendto(query[:2] + b"\x81\x83" + query[4:], sender)  # no such name


def _unrouted():
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    six = Path("/proc/net/snmp6").read_text().split() if Path("/proc/net/snmp6").exists() else ["Ip6OutNoRoutes", 0]
    return int(values[names.index("OutNoRoutes")]) + int(six[six.index("Ip6OutNoRoutes") + 1])


def _inside(script):
    set_loopback(SIOCSIFFLAGS, 1)  # up
    for name, text in RESOLVER.items():
        Path(f".{name}").write_text(f"{text}\n")
        subprocess.run(["mount", "--bind", f".{name}", f"/etc/{name}"], check=True)
    if Path("/run/nscd").exists():  # it would look names up for us, outside
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run/nscd"], check=True)
    server, names = socket.socket(type=socket.SOCK_DGRAM), set()
    server.bind(("127.0.0.1", 53))
    threading.Thread(target=_refuse_names, args=(server, names), daemon=True).start()
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    print(json.dumps(Result(done.returncode, done.stdout, done.stderr, sorted(names), _unrouted())))


if __name__ == "__main__":
    _inside(sys.argv[1])
