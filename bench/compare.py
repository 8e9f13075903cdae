"""Compares two commits with asv, in time and peak memory. Exits with 1 on a regression.

A shared machine slows any run now and then, so a suspect must be worse in three runs out of three.
"""

import argparse
import re
import subprocess
import sys

FACTOR = 1.12
N_RUNS = 3


def worse(base, head, patterns):
    """The benchmarks that got worse or began to fail."""
    command = ["asv", "continuous", base, head, "--interleave-rounds", "--factor", str(FACTOR)]
    command += ["--no-stats", *(f"--bench={pattern}" for pattern in patterns)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    table = [line for line in done.stdout.splitlines() if line.startswith("|")]
    print(*table, sep="\n", flush=True)
    names = re.findall(r"^\| [+!] .*\| (regression\.\S+)", "\n".join(table), re.MULTILINE)
    if done.returncode and not names:
        sys.exit(f"{done.stdout}\nasv could not compare the commits")
    return names


def main():
    parser = argparse.ArgumentParser(prog="./run regress", description=__doc__)
    parser.add_argument("base")
    parser.add_argument("head", nargs="?", default="HEAD")
    parser.add_argument("--match", default=".", help="only benchmarks that match this pattern")
    arguments = parser.parse_args()
    subprocess.run(["asv", "machine", "--yes"], stdout=subprocess.DEVNULL, check=True)
    patterns = [arguments.match]
    for _ in range(N_RUNS):
        suspects = worse(arguments.base, arguments.head, patterns)
        if not suspects:
            print("No regression.")
            return
        patterns = [f"^{re.escape(name)}$" for name in suspects]
    sys.exit("\n".join(["Regressions:", *suspects]))


if __name__ == "__main__":
    main()
