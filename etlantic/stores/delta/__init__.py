"""A folder of Delta tables, through `deltalake`."""

from etlantic.backend import missing_engine

try:
    import deltalake  # noqa: F401
except ImportError as missing:
    raise missing_engine("delta", missing, "deltalake", kind="store") from None
