"""Plans as `dtcs.transform-plan/2` documents."""

from etlantic.wire import reshape  # noqa: F401 (it registers its readers and writers)
