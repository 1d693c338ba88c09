"""The shared rewrite gives all of these."""

from etlantic.backend import shared

LOWERINGS = {
    **shared("dtcs", "is_missing is_invalid"),
    **shared("etlantic", "missing invalid invalid_reason reject_state route_invalid"),
}
