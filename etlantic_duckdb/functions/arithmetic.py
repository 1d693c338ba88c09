from etlantic.backend import Lowering

LOWERINGS: dict[str, Lowering] = {
    "dtcs:add": "try(CAST(CAST({0} AS {type}) + {1} AS {type}))",
    "dtcs:subtract": "try(CAST(CAST({0} AS {type}) - {1} AS {type}))",
    "dtcs:multiply": "try(CAST({0} * {1} AS {type}))",
    "dtcs:divide": "({0} / nullif({1}, 0))",
}
