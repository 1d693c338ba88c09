"""One side of a job at two sizes, for a process of its own."""

from functools import partial

from benchmarks.everyday import JOBS
from benchmarks.measures import least_seconds, peak_megabytes


def growth_and_peak(name, places, engine, is_ours):
    """`places` has the folder and the size of the small job, and then those of the large one."""
    times = []
    for place, rounds in zip(places, (3, 1), strict=True):
        job = JOBS[name](*place)
        job.load()
        times += least_seconds([partial(job.ours, engine) if is_ours else getattr(job, engine)], rounds)
    return times[1] / times[0], peak_megabytes()
