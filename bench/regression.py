"""One workload of each of our entries in the races, as asv benchmarks."""

import re
import time
from functools import cache

from .suites import SUITES

# These take many seconds, and run the code of other suites.
TOO_LONG = ("large-pass", "interfaces", "sklearn-learning")
# In these, each workload is another job.
WHOLE = ("analysis", "everyday", "transforms")


def benchmark(name, workload, entry):
    prepare = cache(lambda: entry.prepare(workload.make(), 1))  # asv sets up before every sample.

    class Job:
        repeat = (3, 15, 0.6)
        timeout = 300
        timer = time.process_time  # Other programs on the machine then count for little.

        def setup(self):
            self.job = prepare()

        def time_call(self):
            self.job()

        def peakmem_call(self):
            self.job()

    Job.__name__ = Job.__qualname__ = name
    return Job


def benchmarks():
    for suite in SUITES.values():
        for workload in suite.workloads[: None if suite.name in WHOLE else 1]:
            for label, entry in workload.entries.items():
                if entry.ours and suite.name not in TOO_LONG:
                    words = f"{suite.name} {label} {workload.name if suite.name in WHOLE else ''}"
                    name = re.sub(r"\W+", "_", words.strip(), flags=re.ASCII)
                    yield name, benchmark(name, workload, entry)


globals().update(benchmarks())
