from etlantic.backend import Lowering, shared
from etlantic_polars.types import dtype

LOWERINGS: dict[str, Lowering] = {
    **shared("dtcs", "cast try_cast"),
    "internal:convert_number": lambda op: op.args[0].cast(dtype(op.type), strict=False),
}
