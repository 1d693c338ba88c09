from etlantic.backend import Lowering, shared

LOWERINGS: dict[str, Lowering] = {
    "internal:widen": "CAST({0} AS {type})",
    **shared("internal", "convert_list convert_map convert_object nested_to_string"),
}
