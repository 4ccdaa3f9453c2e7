"""Installs the sandbox's tools into .tools, each once: python3 tools.py NAME...

A tool is a folder .tools/NAME built from pins/NAME.txt. It is rebuilt when that file changes.
"""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = HERE / ".tools"
FROM_CONDA = {"python", "kubectl", "kubernetes"}
# A script that runs in the new tool, and the file or folder that it writes there.
PREPARATIONS = {
    "client": ("certificates.py", "pki"),
    "moto": ("managed_policies.py", "managed-policies.tsv"),
    "localstack": ("localstack_calls.py", "calls.txt"),
}


def run(*command: object) -> None:
    # Standard output belongs to the command that the sandbox runs.
    subprocess.run([str(word) for word in command], check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def build(name: str, folder: Path, pins: Path) -> None:
    if name in FROM_CONDA:
        run(ensure("rattler") / "bin/python", HERE / "conda_install.py", folder, pins)
        return
    python = sys.executable if name == "rattler" else ensure("python") / "bin/python"
    run(python, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-deps", "--requirement", pins)
    if name in PREPARATIONS:
        script, output = PREPARATIONS[name]
        run(folder / "bin/python", HERE / script, folder / output)


def ensure(name: str) -> Path:
    folder, pins = TOOLS / name, HERE / "pins" / f"{name}.txt"
    # Written last and naming its folder, so that an interrupted or moved installation is done again.
    stamp, wanted = folder / ".installed", f"{folder}\n{pins.read_text()}"
    TOOLS.mkdir(exist_ok=True)
    with open(TOOLS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"sandbox: installing {name} (first use only)", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            build(name, folder, pins)
            stamp.write_text(wanted)
    return folder


if __name__ == "__main__":
    for tool in sys.argv[1:]:
        try:
            ensure(tool)
        except subprocess.CalledProcessError as error:
            sys.exit(f"sandbox: could not install {tool}: {error}")
