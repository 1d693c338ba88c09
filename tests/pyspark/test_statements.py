"""What the differential cases leave out: refusals, limits, and what a failed statement leaves behind."""

import duckdb
import pytest

import etlantic as et
from etlantic.errors import Code
from etlantic.pyspark import SparkSession
from etlantic.pyspark import functions as F


@pytest.fixture
def session():
    with SparkSession(engine="duckdb") as made:
        made.sql("CREATE TABLE t (n INT, s VARCHAR(2), k INT) PARTITIONED BY (k)")
        made.sql("INSERT INTO t VALUES (1, 'a', 1)")
        made.sql("CREATE TEMPORARY VIEW v AS SELECT n FROM t")
        yield made


def failure(action):
    with pytest.raises(et.EtlanticError) as caught:
        action()
    return caught.value


@pytest.mark.parametrize(
    ("statement", "code", "named"),
    [
        ("CREATE TABLE u (n INT) USING parquet OPTIONS (datetimeRebaseMode 'red')", Code.UNSUPPORTED_NAME, "Rebase"),
        ("CREATE EXTERNAL TABLE u (n INT)", Code.BAD_ARGUMENT, "LOCATION"),
        ("CREATE TABLE u (n INT) USING avro", Code.UNSUPPORTED_NAME, "avro"),
        ("CREATE TABLE u (n INT) STORED AS RCFILE", Code.UNSUPPORTED_NAME, "rcfile"),
        ("CREATE TABLE u (at TIMESTAMP) USING orc", Code.UNSUPPORTED_NAME, "ORC"),
        ("CREATE TABLE u (n INT) USING jdbc", Code.UNSUPPORTED_NAME, "jdbc"),
        ("CREATE TABLE u (s ARRAY<INT>) USING csv", Code.WRONG_TYPE, "CSV"),
        ("CREATE TABLE u (n INT PRIMARY KEY)", Code.UNSUPPORTED_NAME, "PRIMARY"),
        ("CREATE TABLE u (n INT DEFAULT 'x')", Code.WRONG_TYPE, "'n'"),
        ("CREATE TABLE u (n INT, N INT)", Code.DUPLICATE_COLUMN, "'N'"),
        ("CREATE TABLE u (n INT) PARTITIONED BY (n)", Code.BAD_ARGUMENT, "partition"),
        ("CREATE TABLE u AS SELECT 1 / (n - 1) x FROM t", Code.DIVIDE_BY_ZERO, "zero"),
        ("CREATE TABLE t (n INT)", Code.BAD_ARGUMENT, "already"),
        ("CREATE VIEW u AS TABLE v", Code.BAD_ARGUMENT, "temporary"),
        ("CREATE TEMP VIEW u (a, b) AS SELECT 1", Code.BAD_ARGUMENT, "2 columns"),
        ("CREATE TEMP VIEW u AS\nSELECT nope", Code.UNKNOWN_COLUMN, "line 2, column 8"),
        ("CREATE OR REPLACE TEMP VIEW v AS TABLE v", Code.BAD_ARGUMENT, "itself"),
        ("INSERT INTO t VALUES ('1', 'a', 1)", Code.WRONG_TYPE, "'n'"),
        ("INSERT INTO t VALUES (1, 'a')", Code.WRONG_TYPE, "3 columns"),
        ("INSERT INTO t (nope) VALUES (1)", Code.UNKNOWN_COLUMN, "nope"),
        ("INSERT INTO t PARTITION (n = 1) VALUES ('a', 1)", Code.BAD_ARGUMENT, "not partitioned"),
        ("INSERT OVERWRITE t VALUES (3000000000, 'a', 1)", Code.OVERFLOW, "fit"),
        ("INSERT OVERWRITE t VALUES (1, 'abc', 1)", Code.BAD_VALUE, "2 characters"),
        ("INSERT INTO v VALUES (1)", Code.BAD_ARGUMENT, "view"),
        ("INSERT OVERWRITE DIRECTORY '/data' SELECT 1", Code.UNSUPPORTED_NAME, "DIRECTORY"),
        ("DELETE FROM t", Code.UNSUPPORTED_NAME, "DELETE"),
        ("ALTER TABLE t DROP COLUMN s", Code.UNSUPPORTED_NAME, "DROP COLUMN"),
        ("ALTER TABLE t ADD COLUMN m INT DEFAULT 1", Code.UNSUPPORTED_NAME, "DEFAULT"),
        ("ALTER TABLE t ADD PARTITION (k = 1)", Code.BAD_ARGUMENT, "already"),
        ("ALTER TABLE t DROP PARTITION (k = 1), PARTITION (k = 2)", Code.BAD_INPUT, "no such partition"),
        ("DROP TABLE t garbage", Code.BAD_ARGUMENT, "line 1, column 14"),
        ("DROP VIEW t", Code.BAD_ARGUMENT, "DROP TABLE"),
        ("DROP DATABASE default CASCADE", Code.BAD_ARGUMENT, "default"),
        ("DESCRIBE HISTORY t", Code.UNSUPPORTED_NAME, "HISTORY"),
        ("USE nowhere", Code.BAD_INPUT, "nowhere"),
        ("SET VAR nope = 1", Code.BAD_ARGUMENT, "nope"),
        ("CREATE TEMPORARY FUNCTION f(a INT) RETURN a + n", Code.UNKNOWN_COLUMN, "'n'"),
        ("CREATE TEMPORARY FUNCTION f(a INT) RETURN sum(a)", Code.MISPLACED, "aggregate"),
        ("CREATE TEMPORARY FUNCTION f AS 'a.Class'", Code.UNSUPPORTED_NAME, "Java"),
        ("SELECT '${unset}'", Code.UNSUPPORTED_NAME, "setting"),
    ],
)
def test_a_statement_that_fails_says_why_and_changes_nothing(session, statement, code, named):
    error = failure(lambda: session.sql(statement))
    assert (error.code, named in str(error)) == (code, True), error
    assert [row.tableName for row in session.sql("SHOW TABLES").collect()] == ["t", "v"]
    assert session.sql("SELECT * FROM t JOIN v USING (n)").collect() == [(1, "a", 1)]


def test_a_frame_reads_the_rows_that_its_table_has_when_it_runs(session):
    frame = session.table("t").filter("n > 1")
    assert frame.count() == 0
    session.sql("INSERT INTO t SELECT n + :step, s, k FROM {old}", {"step": 2}, old=session.table("t"))
    assert frame.collect() == [(3, "a", 1)]
    session.sql("DROP TABLE t")
    assert "dropped" in failure(frame.collect).message


def test_not_null_holds_where_it_does_in_spark(session):
    session.sql("CREATE TABLE files (n INT NOT NULL) USING parquet")
    session.sql("INSERT INTO files VALUES (NULL)")
    session.sql("SET spark.sql.fileSource.insert.enforceNotNull = true")
    assert failure(lambda: session.sql("INSERT INTO files VALUES (NULL)")).code == Code.NULL_VALUE


def test_a_setting_that_is_not_honoured_fails_only_what_it_would_change(session):
    session.sql("SET spark.sql.storeAssignmentPolicy = STRICT")
    assert session.table("t").count() == 1
    assert "storeAssignmentPolicy" in failure(lambda: session.sql("INSERT INTO t TABLE t")).message
    assert session.sql("SET spark.sql.parser.escapedStringLiterals = true").first().value == "true"
    assert "escapedStringLiterals" in failure(lambda: session.sql("SELECT 1")).message
    session.sql("RESET")
    session.sql("INSERT INTO t TABLE t")
    assert session.table("t").count() == 2


def test_reset_keeps_what_the_builder_set():
    with SparkSession.builder.config("app.mode", "first").create() as session:
        session.sql("SET app.mode = second")
        session.sql("RESET")
        assert session.conf.get("app.mode") == "first"


def test_a_view_keeps_its_settings(session):
    session.sql("SET spark.sql.ansi.enabled = false")
    session.sql("CREATE TEMP VIEW tolerant AS SELECT n DIV 0 q, hour(timestamp_seconds(n)) h FROM v")
    session.sql("SET spark.sql.ansi.enabled = true")
    session.sql("CREATE OR REPLACE TEMP VIEW v AS SELECT 2 n")
    assert session.table("tolerant").first().q is None
    session.sql("SET TIME ZONE 'Pacific/Chatham'")
    assert "zone" in failure(lambda: session.table("tolerant")).message


def test_the_connections_tables_are_read_and_never_changed():
    connection = duckdb.connect()
    connection.execute("CREATE TABLE theirs AS SELECT 1 AS n")
    with SparkSession(connection=connection) as session:
        assert session.sql("SELECT n + 1 FROM theirs").collect() == [(2,)]
        for statement in ("DROP TABLE IF EXISTS theirs", "INSERT INTO theirs VALUES (2)"):
            assert failure(lambda: session.sql(statement)).code == Code.UNSUPPORTED_NAME  # noqa: B023


def test_nesting_has_limits(session):
    session.sql("CREATE TEMP VIEW v0 AS SELECT 1 n")
    for depth in range(1, 100):
        session.sql(f"CREATE TEMP VIEW v{depth} AS TABLE v{depth - 1}")
    session.sql("CREATE OR REPLACE TEMP VIEW v0 AS SELECT 2 n")
    assert session.table("v99").collect() == [(2,)]
    assert failure(lambda: session.sql("CREATE TEMP VIEW v100 AS TABLE v99")).code == Code.LIMIT_EXCEEDED

    def doubling():
        session.sql("CREATE TEMPORARY FUNCTION f0(a INT) RETURN a")
        for depth in range(1, 30):
            session.sql(f"CREATE TEMPORARY FUNCTION f{depth}(a INT) RETURN f{depth - 1}(a) + f{depth - 1}(-a)")

    assert failure(doubling).code == Code.LIMIT_EXCEEDED


def test_raise_error_shows_a_constant_message_and_never_a_computed_one(session):
    table = session.table("t")
    assert "too small" in str(failure(table.select(F.assert_true(table.n > 5, "too small")).collect))
    error = failure(table.select(F.raise_error(F.concat(F.lit("saw "), "s"))).collect)
    assert (error.code, "saw a" in str(error)) == (Code.RAISED, False)


def test_facts_that_are_not_known_are_refused(session):
    assert failure(lambda: et.frame([{"n": 1}]).select(F.current_user())).code == Code.UNSUPPORTED_NAME
    assert session.range(1).select(F.spark_partition_id()).first() == (0,)
    assert failure(lambda: session.range(9).repartition(3).select(F.spark_partition_id())).code == Code.UNSUPPORTED_NAME


def test_an_option_in_quotes_needs_no_equals_sign(session, tmp_path):
    (tmp_path / "rows.csv").write_text("a;b\n1;2\n")
    session.sql(f"CREATE TABLE u USING csv OPTIONS ('header' 'true', 'sep' = ';', path '{tmp_path}')")
    assert session.table("u").first().asDict() == {"a": "1", "b": "2"}
