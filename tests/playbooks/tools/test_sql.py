import pytest

from tests.loads.servers import PASSWORD

pytestmark = pytest.mark.slow
NASTY = "x'); DROP TABLE t; -- $1 ? %s {{ 1 }} \\"


@pytest.fixture(params=["duckdb", "postgres"])
def sql(request, do, monkeypatch):
    """Runs SQL on one database of each kind in turn."""
    task = {"kind": request.param, "database": "my data.duckdb"}
    if request.param == "postgres":
        monkeypatch.setenv("DB", request.getfixturevalue("postgres").new_database())
        task = {"kind": "postgres", "auth": "db"}

    def run(command, spec=None, **workload):
        return do({**task, "command": command, "spec": spec}, keychain=[{"name": "db"}], **workload)

    return run


def test_values_are_bound_and_names_are_quoted(sql):
    name = 'odd "name"; --'
    made = sql(
        """
        CREATE TABLE {{ name | identifier }} (id int, note text, day date);  -- no {{ day }}; isn't bound
        INSERT INTO {{ name | identifier }} VALUES
        {% for id in ids %}({{ id }}, {{ note }}, '{{ day }}'){{ ',' if not loop.last }}{% endfor %};
        """,
        name=name,
        ids=[1, 2, 3],
        note=NASTY,
        day="2024-02-29",
    )
    assert made["error"] is None and made["data"] == {"columns": [], "rows": [], "row_count": 3}
    found = sql(
        "SELECT id, note, day, 'it''s; {{ ids[0] }}%' AS text FROM {{ name | identifier }} "
        "WHERE id IN ({{ ids }}) AND id NOT IN {{ no }} AND day > DATE '{{ day }}' - INTERVAL '{{ ids[0] }} days'",
        name=name,
        ids=[2, 9],
        no=[],
        day="2024-02-29",
    )
    assert found["data"]["rows"] == [{"id": 2, "note": NASTY, "day": "2024-02-29", "text": "it's; 2%"}]


def test_statements_commit_together_and_errors_hold_no_value(sql):
    sql("CREATE TABLE t (id text PRIMARY KEY)")
    failed = sql(["INSERT INTO t VALUES ({{ id }})", "INSERT INTO t VALUES ({{ id }})"], id="private")
    assert failed["status"] == "error" and "private" not in str(failed)
    assert failed.get("pg", {"sqlstate": "23505"})["sqlstate"] == "23505"
    assert "private" not in str(sql("SELECT CAST({{ id }} AS int)", id="private")["error"])
    assert sql("SELECT count(*) AS n FROM t")["data"]["rows"] == [{"n": 0}]


def test_values_come_back_exactly(sql):
    query = (
        "SELECT 12345678901234567890.12 AS big, 1.5 AS small, TIMESTAMPTZ '2024-01-01 01:00:00+01:00' AS at, NULL AS z"
    )
    row = {"big": "12345678901234567890.12", "small": 1.5, "at": "2024-01-01T00:00:00+00:00", "z": None}
    assert sql(query)["data"]["rows"] == [row]


@pytest.mark.parametrize("command", ['SELECT "{{ x }}"', "SELECT $${{ x }}$$", "SELECT 1 AS a, 2 AS a", "-- nothing"])
def test_what_cannot_be_done_exactly_is_refused(do, command):
    assert do({"kind": "duckdb", "command": command}, x="a")["error"]["code"] == "PMXFORM705"


def test_a_query_past_its_timeout_is_stopped(sql):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    assert sql(endless, spec={"timeout": "50ms"})["error"]["kind"] == "timeout"


def test_duckdb_reads_files_beside_the_playbook(do, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n2\n")
    assert do({"kind": "duckdb", "query": "SELECT sum(n) AS n FROM read_csv({{ f }})"}, f="a.csv")["data"]["rows"] == [
        {"n": 3}
    ]


def test_postgres_takes_mappings_as_json_and_hides_its_password(do, postgres):
    query = "SELECT n, {{ url }} AS url FROM jsonb_to_recordset({{ rows }}) AS r(n int)"
    url = postgres.uri("postgres")
    outcome = do({"kind": "postgres", "url": "{{ url }}", "command": query}, url=url, rows=[{"n": 1}])
    assert outcome["data"]["rows"][0]["n"] == 1 and PASSWORD not in str(outcome)
    refused = do({"kind": "postgres", "url": postgres.uri("absent"), "command": "SELECT 1"})
    assert "does not exist" in refused["error"]["message"] and "pg" in refused


@pytest.mark.parametrize(
    "command", ["SELECT * FROM {{ t }}", "SELECT * FROM '{{ t }}.csv'", "SELECT INTERVAL {{ 3 }} day"]
)
def test_a_template_where_sql_takes_no_value_is_explained(sql, command):
    assert "| identifier" in sql(command, t="a")["error"]["message"]
