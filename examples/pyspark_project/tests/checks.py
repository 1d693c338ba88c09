def assert_same(actual, expected):
    """The two frames have the same columns, types and rows, in any order."""
    assert actual.dtypes == expected.dtypes
    assert sorted(actual.collect(), key=repr) == sorted(expected.collect(), key=repr)
