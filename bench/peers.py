"""Races sparsedim against its peers and prints a Markdown table for each suite. Needs Linux.

Each contestant has a process of its own, with the same data and number of threads. Its answer is
checked first. Then they take turns, and medians are compared.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median

from .suites import SUITES

SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1}
# These force old kernels on a current OpenBLAS.
DROPPED_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# Idle BLAS and OpenMP threads spin for a while, and would slow the next contestant.
SETTLE_SECONDS = 0.15


def environment(threads):
    kept = {name: value for name, value in os.environ.items() if name not in DROPPED_VARIABLES}
    return kept | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))


def read_number(name, process):
    line = process.stdout.readline()
    if not line:
        sys.exit(f"{name} failed, or gave a wrong answer")
    return float(line)


def race(suite, index, turns, only):
    """Return each contestant's median seconds for one unit, and its peak megabytes."""
    workload = suite.workloads[index]
    entries = {name: entry for name, entry in workload.entries.items() if not only or name in only}
    times, memory, processes = {name: [] for name in entries}, {}, {}
    with ExitStack() as stack:
        for name, entry in entries.items():
            processes[name] = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "bench.contestant", suite.name, str(index), name],
                    env=environment(workload.threads) | entry.environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
        for name, process in processes.items():
            memory[name] = read_number(name, process)
        for _ in range(turns):
            for name, process in processes.items():
                time.sleep(SETTLE_SECONDS * (workload.threads > 1))
                print(file=process.stdin, flush=True)
                times[name].append(read_number(name, process) / workload.units)
    return {name: median(values) for name, values in times.items()}, memory


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def report(suite, arguments):
    names = list(dict.fromkeys(name for load in suite.workloads for name in load.entries))
    names = [name for name in names if not arguments.only or name in arguments.only]
    ratios = {pair: [] for pair in suite.ratios if set(pair) <= set(names)}
    unit = SECONDS[suite.unit.split()[0]]
    print(f"\n### {suite.name}\n")
    print_row(suite.unit, *names, *(f"{a} ÷ {b}" for a, b in ratios), f"MB, {names[0]}")
    print_row("---", *["--:"] * (len(names) + len(ratios) + 1))
    for index, workload in enumerate(suite.workloads):
        if not re.search(arguments.match, workload.name):
            continue
        times, memory = race(suite, index, arguments.turns, arguments.only)
        cells = [figure(times[name] / unit) if name in times else "" for name in names]
        for (a, b), values in ratios.items():
            if a in times and b in times:
                values.append(times[a] / times[b])
            cells.append(f"{figure(values[-1])}×" if a in times and b in times else "")
        print_row(workload.name, *cells, f"{memory.get(names[0], 0):.0f}")
    if any(len(values) > 1 for values in ratios.values()):
        means = [f"**{figure(geometric_mean(v))}×**" if v else "" for v in ratios.values()]
        print_row("geometric mean", *[""] * len(names), *means, "")


def print_machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "")
    print(f"CPU: {model}, {os.cpu_count()} cores", flush=True)
    command = [sys.executable, "-c", "import sparsedim; sparsedim.show_config()"]
    subprocess.run(command, env=environment(1), check=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=", ".join(SUITES))
    parser.add_argument("--match", default="", help="only workloads that match this pattern")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these contestants")
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")
    print_machine()
    for name in arguments.suites or SUITES:
        report(SUITES[name], arguments)


if __name__ == "__main__":
    main()
