from etlantic.backend import Lowering, shared

LOWERINGS: dict[str, Lowering] = {
    **shared("dtcs", "cast try_cast"),
    "internal:convert_number": "TRY_CAST({0} AS {type})",
}
