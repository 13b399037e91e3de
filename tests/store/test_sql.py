"""What only the SQL store has: URLs, migrations and transactions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Changes, Key, Record, StoreError
from airflow_ctrip_lineage.store.sql import tables
from airflow_ctrip_lineage.store.sql.upgrade import MIGRATIONS
from servers.ports import free_port
from tests.stores import sql_only

RECORD = Record(Key("shelf", "subject"), "{}")


@sql_only
def test_the_migrations_end_at_the_tables_that_the_code_uses(store):
    assert ScriptDirectory(str(MIGRATIONS)).get_heads() == [tables.REVISION]
    with store._database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": tables.VERSION_TABLE}
        )
        assert compare_metadata(context, tables.metadata) == []


@sql_only
def test_a_newer_store_is_refused(store, store_url):
    with store._database.writing() as connection:
        connection.execute(sa.text(f"UPDATE {tables.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StoreError, match="format 9999, from a newer version"):
        open_store(store_url)


@sql_only
def test_many_can_create_the_store_at_once(store_url):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(open_store, [store_url] * 4))
    stores[0].apply(Changes(put=[RECORD]))
    assert [store.count("shelf") for store in stores] == [1] * 4
    for store in stores:
        store.close()


@sql_only
def test_a_batch_that_fails_leaves_nothing(store):
    with store.writer_lock(0):
        with pytest.raises(StoreError):
            store.apply(Changes(put=[RECORD], put_last=[Record(Key("shelf", "other"), None)]))
        assert store.count("shelf") == 0
        store.apply(Changes(put=[RECORD]))
    assert store.count("shelf") == 1


@pytest.mark.servers
@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_either_driver_sends_many_rows_of_any_text(new_postgres_database, driver):
    if driver == "psycopg" and sa.__version__.startswith("1."):
        pytest.skip("SQLAlchemy 1.4 has no dialect for psycopg 3")
    texts = ["NULL", "null", "", "{a,b}", '"', "\\u0000", "\\", "%s ?", "\n\t\x1f", "订单🙂", "1"]
    keys = [Key("shelf", text, 2**60 + n, text) for text in texts for n in range(200)]
    url = new_postgres_database().replace("postgresql:", f"postgresql+{driver}:")
    with closing(open_store(url)) as store:
        store.apply(Changes(put=[Record(key, "old") for key in keys]))
        records = sorted(Record(key, f"{key.id}!") for key in keys)
        store.apply(Changes(put=records))
        assert store.records("shelf", texts) == records
        assert store.newest_of("shelf", texts, 1) == records[199::200]
        store.apply(Changes(delete=[record.key for record in records[1:]]))
        assert list(store.shelved("shelf")) == records[:1]


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "订单 100%?.db"
    path.write_text("notes " * 100)
    with pytest.raises(StoreError, match=r"100%\?\.db: file is not a database"):
        open_store(f"sqlite:///{path}")
    assert path.read_text() == "notes " * 100


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", "no store for 'mysql'"),
        ("sqlite://", "needs a file"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "not of the form"),
        ("postgresql://me:hunter2@127.0.0.1:{closed}/db", "refused"),
    ],
)
def test_a_bad_url_names_the_cause_and_not_the_password(url, cause):
    with pytest.raises(StoreError, match=cause) as raised:
        open_store(url.format(closed=free_port()))
    assert "hunter2" not in str(raised.value)


@pytest.mark.servers
def test_a_writer_that_lost_its_lock_cannot_write(new_postgres_database):
    store = open_store(new_postgres_database())
    with store.writer_lock(0):
        with store._database.reading() as connection:
            connection.execute(
                sa.text(
                    "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks, pg_database d WHERE "
                    "locktype = 'advisory' AND d.oid = database AND datname = current_database()"
                )
            )
        for _ in range(2):
            with pytest.raises(StoreError):
                store.apply(Changes(put=[RECORD]))
    assert store.count("shelf") == 0
    store.close()
