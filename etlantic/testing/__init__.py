"""The conformance kit, and assertions on frames."""

from etlantic.testing.kit import Outcome, Report, run_conformance

__all__ = ["Outcome", "Report", "run_conformance"]
