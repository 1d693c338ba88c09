from etlantic.backend import Lowering, shared
from etlantic_polars.types import dtype

LOWERINGS: dict[str, Lowering] = {
    "internal:widen": lambda op: op.args[0].cast(dtype(op.type)),
    **shared("internal", "convert_list convert_map convert_object nested_to_string"),
}
