"""Ways of measuring that several benchmarks share."""

import json
import resource
import subprocess
import sys
import time


def seconds(run, clock=time.process_time):
    start = clock()
    run()
    return clock() - start


def least_seconds(runs, rounds, clock=time.process_time):
    """For each of `runs`, the least time of some rounds in which they take turns."""
    return list(map(min, zip(*([seconds(run, clock) for run in runs] for _ in range(rounds)), strict=True)))


def peak_megabytes():
    """Linux's `ru_maxrss` starts from the parent's peak, so its own figure is read where there is one."""
    if sys.platform == "linux":
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def apart(measure, *arguments):
    """What a benchmark's function gives in a process of its own. Arguments and result are JSON."""
    module = sys.modules[measure.__module__].__spec__.name
    code = f"import json, sys, {module} as m; print(json.dumps(m.{measure.__name__}(*json.loads(sys.argv[1]))))"
    command = [sys.executable, "-c", code, json.dumps(arguments)]
    # DuckDB may have drawn a progress bar before it.
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
