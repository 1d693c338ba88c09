from etlantic.backend import Lowering

LOWERINGS: dict[str, Lowering] = {
    "dtcs:count_all": "count(*)",
    "dtcs:count": "count({0})",
    "dtcs:sum": "CAST(sum({0}) AS {type})",
    "etlantic:min": "min({0})",
    "etlantic:max": "max({0})",
}
