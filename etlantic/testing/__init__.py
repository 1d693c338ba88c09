"""The conformance kit, and assertions on frames."""

from etlantic.testing.frames import assert_frame_equal
from etlantic.testing.kit import Outcome, Report, run_conformance

__all__ = ["Outcome", "Report", "assert_frame_equal", "run_conformance"]
