"""Our entries in every one-thread workload, as asv benchmarks."""

from .suites import SUITES

CASES = {
    f"{suite.name}: {name}: {workload.name}": (workload, entry)
    for suite in SUITES.values()
    for workload in suite.workloads
    for name, entry in workload.entries.items()
    if entry.ours and workload.threads == 1
}


class Jobs:
    params = (list(CASES),)
    param_names = ("case",)
    repeat = (3, 10, 1.5)
    timeout = 300

    def setup(self, case):
        workload, entry = CASES[case]
        self.call = entry.prepare(workload.make(), workload.threads)

    def time_call(self, case):
        self.call()

    def peakmem_call(self, case):
        self.call()
