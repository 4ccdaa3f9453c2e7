"""Installs conda-forge packages: conda_install.py FOLDER PINS"""

import asyncio
import os
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found,unused-ignore]


async def install(folder: Path, pins: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], pins.read_text().split(), virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
    # rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(0)
