"""One side of a job at two sizes, for a process of its own."""

from functools import partial

from benchmarks.everyday import JOBS
from benchmarks.measures import least_seconds, peak_megabytes, seconds

# A run that takes longer than this is not repeated: a cold start is then a small part of it.
_LONG_SECONDS = 30


def growth_and_peak(name, places, engine, is_ours):
    """`places` has the folder and the size of the small job, and then those of the large one."""

    def loaded(place):
        job = JOBS[name](*place)
        job.load()
        return partial(job.ours, engine) if is_ours else getattr(job, engine)

    (small_time,) = least_seconds([small := loaded(places[0])], 2)
    large_time, peak = seconds(large := loaded(places[1])), peak_megabytes()
    if large_time < _LONG_SECONDS:
        small_time, large_time = map(min, (small_time, large_time), least_seconds([small, large], 1))
    return large_time / small_time, peak
