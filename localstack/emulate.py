"""Starts an emulator on loopback and prints its port: emulate.py moto|ministack|localstack"""

import contextlib
import fcntl
import os
import socket
import struct
import sys
import threading
from pathlib import Path

from supervisor import TOOLS, Supervisor, free_ports, is_listening

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def launch(name: str, port: int, folder: Path) -> tuple[list[object], dict[str, str]]:
    python = TOOLS / name / "bin/python"
    if name == "moto":
        return [python, TOOLS.parent / "serve_moto.py", port], {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
    if name == "ministack":
        return [python, "-m", "ministack"], {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "DOCKER_HOST": f"unix://{folder}/no-docker",
        }
    return [python, "-m", "localstack.runtime.main"], {
        "GATEWAY_LISTEN": f"127.0.0.1:{port}",
        "GATEWAY_SERVER": "hypercorn",
        "LOCALSTACK_HOST": f"localhost:{port}",
        "DNS_ADDRESS": "0",
        "DISABLE_EVENTS": "1",
        "SKIP_SSL_CERT_DOWNLOAD": "1",
        "SKIP_INFRA_DOWNLOADS": "1",
        "OVERRIDE_IN_DOCKER": "0",
        "DOCKER_BRIDGE_IP": "127.0.0.1",
        "DOCKER_CMD": "/bin/false",
        "DOCKER_HOST": f"unix://{folder}/no-docker",
        "FILESYSTEM_ROOT": str(folder),
    }


def leave_network() -> None:
    """Moves this process into a network namespace that has only loopback. Open sockets stay where they were."""
    if sys.platform != "linux" or sys.version_info < (3, 12):
        raise OSError("this system has no network namespaces")
    else:
        user, group = os.getuid(), os.getgid()
        os.unshare(os.CLONE_NEWUSER | os.CLONE_NEWNET)
        for file, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
            Path("/proc/self", file).write_text(text)
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def can_leave_network() -> bool:
    """Tries in a child, since a half-made namespace cannot be left again."""
    child = os.fork()
    if child == 0:
        with contextlib.suppress(OSError):
            leave_network()
            os._exit(0)
        os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(door: socket.socket, port: int) -> None:
    while True:
        outer, inner = door.accept()[0], socket.create_connection(("127.0.0.1", port))
        for pair in ((outer, inner), (inner, outer)):
            threading.Thread(target=copy, args=pair, daemon=True).start()


def main(name: str) -> None:
    door = None
    if name == "localstack" and can_leave_network():
        door = socket.create_server(("127.0.0.1", 0))
        leave_network()
    supervisor, (port,) = Supervisor(), free_ports(1)
    supervisor.start(*launch(name, port, supervisor.folder))
    supervisor.wait_for(lambda: is_listening(port))
    if door:
        threading.Thread(target=relay, args=(door, port), daemon=True).start()
    supervisor.announce(door.getsockname()[1] if door else port)


if __name__ == "__main__":
    main(sys.argv[1])
