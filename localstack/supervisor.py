"""Runs servers that end when this process's standard input closes, which it does however the parent dies."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

TOOLS = Path(__file__).resolve().parent / ".tools"
START_SECONDS = 180


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Supervisor:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="eksctl-sandbox-"))
        self.children: dict[Path, subprocess.Popen[bytes]] = {}
        self.lock = threading.RLock()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop(1))
        threading.Thread(target=self.follow_parent, daemon=True).start()

    def follow_parent(self) -> None:
        sys.stdin.read()
        self.stop(0)

    def start(self, command: Sequence[object], variables: Mapping[str, str] | None = None) -> None:
        """Starts a server with none of the user's credentials, proxies or settings."""
        environment = {"PATH": os.defpath, "HOME": str(self.folder), "TMPDIR": str(self.folder), **(variables or {})}
        log = self.folder / f"{len(self.children)}.log"
        with self.lock, open(log, "wb") as output:
            self.children[log] = subprocess.Popen(
                [str(word) for word in command],
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def wait_for(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            for log, child in self.children.items():
                if child.poll() is not None or time.monotonic() > deadline:
                    print(f"sandbox: {child.args!r} did not start:", log.read_text()[-4000:], file=sys.stderr)
                    self.stop(1)
            time.sleep(0.03)

    def announce(self, *ports: int) -> NoReturn:
        """Tells the parent where to connect, then waits for it to end."""
        try:
            print(*ports, flush=True)
            threading.Event().wait()
        finally:
            self.stop(1)

    def stop(self, code: int) -> NoReturn:
        with self.lock:
            for child in self.children.values():
                child.kill()
            for child in self.children.values():
                child.wait()
            shutil.rmtree(self.folder, ignore_errors=True)
            os._exit(code)
