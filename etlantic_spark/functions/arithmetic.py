from etlantic.backend import Lowering

LOWERINGS: dict[str, Lowering] = {
    "dtcs:add": "try_add({0}, {1})",
    "dtcs:subtract": "try_subtract({0}, {1})",
    "dtcs:multiply": "try_multiply({0}, {1})",
    "dtcs:divide": "try_divide({0}, {1})",
}
