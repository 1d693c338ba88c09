"""Reading and writing files."""

from benchmarks.everyday.files import reading, writing

JOBS = [*reading.JOBS, *writing.JOBS]
