"""Runs each benchmark in a process of its own, so that none pays for another's imports."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def names() -> list[str]:
    found = [module.name for module in pkgutil.iter_modules([str(HERE)]) if not module.ispkg]
    return [name for name in found if "\ndef measure(" in (HERE / f"{name}.py").read_text("utf-8")]


def main(chosen: list[str]) -> int:
    if len(chosen) == 1:
        for row in importlib.import_module(f"benchmarks.{chosen[0]}").measure():
            verdict = {True: "met", False: "**missed**", None: ""}[row.met]
            print(f"| {row.work} | {row.measured} | {row.target} | {verdict} |", flush=True)
        return 0
    print("| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
    return max(subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in chosen or names())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
