from etlantic.backend import Lowering
from etlantic.backend.sql.aggregates import STANDARD_WINDOWS

LOWERINGS: dict[str, Lowering] = {
    **STANDARD_WINDOWS,
    "etlantic:nth_present": "nth_value({0}, {1} IGNORE NULLS){over}",
}
