"""Times each command and its library call, at the usual size and at ten times that. Start it with bench/run."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# In the order of a stack's life. Only those that change nothing are repeated.
STEPS = [
    ("validate", "validate", True),
    ("plan, first", "plan", True),
    ("apply", "apply", False),
    ("plan, no change", "plan", True),
    ("output", "output", True),
    ("destroy", "destroy", False),
]


@dataclass
class Cost:
    seconds: float
    calls: int
    megabytes: float


@dataclass
class Bench:
    built: Path
    log: Path
    repeats: int

    def calls(self) -> int:
        with self.log.open("rb") as lines:
            return sum(1 for _ in lines)

    def run(self, command: list[str], folder: Path) -> tuple[Cost, str]:
        before = self.calls()
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            if child.returncode != 0:
                sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
            megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            return Cost(seconds, self.calls() - before, megabytes), out.read()

    def program(self, verb: str, files: list[Path], folder: Path) -> Cost:
        flags = ["--yes"] if verb in ("apply", "destroy") else []
        return self.run([str(self.built / "eksctl-rs"), verb, *flags, *(f"-f{file}" for file in files)], folder)[0]

    def library(self, verb: str, files: list[Path], folder: Path) -> Cost:
        cost, printed = self.run([str(self.built / "examples/bench"), verb, *map(str, files)], folder)
        return Cost(float(printed), cost.calls, cost.megabytes)

    def life(self, files: list[Path], through_library: bool) -> tuple[dict[str, Cost], int]:
        """The median cost of each step, and the number of resources."""
        measure = self.library if through_library else self.program
        costs, resources = {}, 0
        with tempfile.TemporaryDirectory() as name:
            for step, verb, repeatable in STEPS:
                runs = [measure(verb, files, Path(name)) for _ in range(self.repeats if repeatable else 1)]
                seconds = statistics.median(run.seconds for run in runs)
                costs[step] = Cost(seconds, runs[-1].calls, max(run.megabytes for run in runs))
                if verb == "apply":
                    [state] = Path(name).glob("state/*.json")
                    resources = len(json.loads(state.read_text())["resources"])
        return costs, resources


def overlay(resources: int) -> str:
    """About this many more resources, in node groups and pod identities."""
    groups = [{"name": f"extra-{n}", "privateNetworking": True} for n in range(min(resources // 24, 25))]
    policy = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
    pods = [
        {"namespace": "apps", "serviceAccountName": f"app-{n}", "permissionPolicyARNs": [policy]}
        for n in range((resources - 6 * len(groups)) // 3)
    ]
    return json.dumps({"managedNodeGroups": groups, "iam": {"podIdentityAssociations": pods}})


def commands(bench: Bench, files: list[Path]) -> Iterator[str]:
    yield "| Command | Resources | Program | Library ÷ program | Time ÷ usual size | API calls | Peak memory |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as folder:
        usual, count = bench.life(files, through_library=False)
        more = Path(folder, "more.json")
        more.write_text(overlay(9 * count))
        large = bench.life([*files, more], through_library=False)
        for sources, (program, resources) in ((files, (usual, count)), ([*files, more], large)):
            library, _ = bench.life(sources, through_library=True)
            for step, cost in program.items():
                yield (
                    f"| {step} | {resources} | {cost.seconds:.3f} s | {library[step].seconds / cost.seconds:.2f} "
                    f"| {cost.seconds / usual[step].seconds:.1f} | {cost.calls} | {cost.megabytes:.0f} MB |"
                )


def state(bench: Bench) -> Iterator[str]:
    yield "| State in | Resources | Time per step | ÷ that at 100 | Bytes written per step |"
    yield "|---|--:|--:|--:|--:|"
    for place in ("a folder", "S3"):
        smallest = None
        for count in (100, 1_000, 10_000):
            runs = []
            for number in range(3):
                with tempfile.TemporaryDirectory() as folder:
                    location = f"s3://bench-state/{count}-{number}" if place == "S3" else folder
                    command = [str(bench.built / "examples/bench"), "state", location, str(count)]
                    runs.append([float(word) for word in bench.run(command, Path(folder))[1].split()])
            seconds, written = (statistics.median(column) / count for column in zip(*runs, strict=True))
            smallest = smallest or seconds
            yield f"| {place} | {count:,} | {seconds * 1000:.2f} ms | {seconds / smallest:.2f} | {written:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--built", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--log", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("-f", dest="files", type=Path, action="append", help="default: examples/cluster.yaml")
    parser.add_argument("--only", choices=["commands", "state"])
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    bench = Bench(arguments.built, arguments.log, arguments.repeats)
    files = [file.resolve() for file in arguments.files or [ROOT / "examples/cluster.yaml"]]
    for name, table in (("commands", commands(bench, files)), ("state", state(bench))):
        if arguments.only in (None, name):
            for row in table:
                print(row, flush=True)
            print()


if __name__ == "__main__":
    main()
