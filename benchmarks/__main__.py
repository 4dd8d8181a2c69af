"""Runs each benchmark in a process of its own, so that none pays for another's imports."""

import importlib
import subprocess
import sys

# In the table's order.
NAMES = """
    research sessions debate engine cluster scale commands
    figures pack search backtest web pages worker callbacks
"""


def main(chosen: list[str]) -> int:
    if len(chosen) == 1:
        for row in importlib.import_module(f"benchmarks.{chosen[0]}").measure():
            verdict = {True: "met", False: "**missed**", None: ""}[row.met]
            print(f"| {row.work} | {row.measured} | {row.target} | {verdict} |", flush=True)
        return 0
    print("| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
    return max(
        subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in chosen or NAMES.split()
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
