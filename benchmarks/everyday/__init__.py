"""The jobs that users meet first, each beside the plain code of DuckDB and of Polars."""

from benchmarks.everyday import expressions, files, shapes

JOBS = {job.name(): job for family in (files, expressions, shapes) for job in family.JOBS}
