"""Plans as `dtcs.transform-plan/2` documents."""
