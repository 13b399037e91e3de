"""`doctor` against real Airflow, Kafka, PostgreSQL and JanusGraph."""

import json
import socket
import sqlite3
import sys
import sysconfig
import time
import uuid
import venv
from contextlib import closing
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from airflow_ctrip_lineage.cli.doctor import listener
from airflow_ctrip_lineage.store.janusgraph import pages
from tests.adoption.findings import Findings, arguments
from tests.servers.airflow_home import AirflowHome
from tests.servers.site import kafka_settings, wait_for
from tests.warehouse import task

pytestmark = pytest.mark.servers

PREFIX = "AIRFLOW__CTRIP_LINEAGE__"
LOAD = task("load", 1, "INSERT INTO t SELECT a FROM s")


class Home(AirflowHome):
    def doctor(self, *checks, timeout=120, **variables):
        command = (Path(sys.executable).with_name("ctrip-lineage"), *arguments(checks, timeout))
        result = self.run(*command, check=False, timeout=900, **variables)
        return Findings(result.returncode, result.stdout, result.stderr)


@pytest.fixture
def airflow(tmp_path):
    (tmp_path / "airflow.cfg").touch()
    return Home(tmp_path, tmp_path / "dags")


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def test_every_check_on_a_site_with_all_its_parts(airflow, kafka, new_postgres_database):
    with closing(sqlite3.connect(airflow.folder / "shop.db")) as shop:
        shop.execute("CREATE TABLE t (a int)")
    airflow.environment |= kafka_settings(uuid.uuid4().hex, kafka.secure_config) | {
        f"{PREFIX}STORE": new_postgres_database(),
        f"{PREFIX}SCHEMA_SOURCES": "shop",
        "AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": "shop.db"}),
        "AIRFLOW__OPENLINEAGE__TRANSPORT": '{"type": "console"}',
    }
    found = airflow.doctor()
    assert found.troubles == {"kafka": "warning"}
    assert "does not exist yet" in found.text
    assert "beside its OpenLineage provider" in found.text
    assert kafka.secure_config["sasl.password"] not in found.text


def test_a_listener_that_is_switched_off(airflow):
    found = airflow.doctor("listener", **{f"{PREFIX}ENABLED": "False"})
    assert "Set [ctrip_lineage] enabled to True" in found.text


@pytest.mark.once
def test_a_plugin_that_takes_our_name(airflow):
    (airflow.folder / "plugins").mkdir(exist_ok=True)
    (airflow.folder / "plugins/other.py").write_text(
        "from airflow.plugins_manager import AirflowPlugin\n"
        "class Other(AirflowPlugin): name = 'ctrip_lineage'"
    )
    assert "another plugin has the name" in airflow.doctor("listener").text


@pytest.mark.once
def test_a_command_of_another_version_than_airflows(doctor, monkeypatch):
    monkeypatch.setattr(listener, "__version__", "0.0.1")
    found = doctor("listener")
    assert found.troubles == {"listener": "warning"}
    assert "and this command 0.0.1" in found.text


@pytest.mark.once
class TestAnotherEnvironment:
    @pytest.fixture
    def without(self, airflow, tmp_path):
        """Puts an Airflow on the PATH whose environment is this one, less some packages."""

        def make(package):
            venv.create(tmp_path / "other", symlinks=True)
            (packages,) = (tmp_path / "other").glob("lib/python*/site-packages")
            for entry in Path(sysconfig.get_path("purelib")).iterdir():
                if package not in entry.name:
                    (packages / entry.name).symlink_to(entry)
            program = tmp_path / "other/bin/airflow"
            program.write_text(f"#!{program.with_name('python')}\n")
            program.chmod(0o755)
            path = f"{program.parent}:{airflow.environment['PATH']}"
            return airflow.doctor("listener", PATH=path, PYTHONPATH="")

        return make

    def test_that_lacks_this_package(self, without, tmp_path):
        found = without("ctrip_lineage")
        assert f"Install it with {tmp_path}/other/bin/python's pip" in found.text

    def test_that_lacks_its_files(self, without):
        assert "No module named 'airflow_ctrip_lineage'" in without(".pth").text

    def test_whose_airflow_is_broken(self, without):
        assert "does not load: ModuleNotFoundError" in without("pendulum").text


@pytest.mark.once
def test_silent_servers_take_a_bounded_time_and_hide_nothing(airflow, silent_port):
    secrets = {"sasl.password": "s3cr3t", "bootstrap.servers": f"127.0.0.1:{silent_port}"}
    source = f"postgres://etl:s3cr3t@127.0.0.1:{silent_port}/shop"
    found = airflow.doctor(
        *("writer", "catalog", "web"),
        timeout=3,
        **kafka_settings("lineage", secrets),
        **{f"{PREFIX}SCHEMA_SOURCES": "shop, absent", "AIRFLOW_CONN_SHOP": source},
    )
    # On a busy machine, so short a time may be too little for the store as well.
    assert [(c["check"], c["status"]) for c in found.checks if c["check"] != "store"] == [
        *(("kafka", "fault"), ("writer", "skipped")),
        *(("catalog", "fault"), ("catalog", "fault"), ("web", "ok")),
    ]


@pytest.mark.once
class TestKafka:
    @pytest.fixture
    def topic(self, airflow, kafka):
        def create(partitions=1, **config):
            name, broker = uuid.uuid4().hex, {"bootstrap.servers": kafka.bootstrap}
            admin = AdminClient(broker)
            admin.create_topics([NewTopic(name, partitions, config=config)])[name].result()
            wait_for(lambda: name in admin.list_topics().topics, "the topic")
            airflow.environment |= kafka_settings(name, broker)
            return name

        return create

    def test_a_compacted_topic(self, airflow, topic):
        topic(**{"cleanup.policy": "compact"})
        assert airflow.doctor("kafka").troubles == {"kafka": "fault"}

    def test_several_partitions(self, airflow, topic):
        topic(3)
        assert "has 3 partitions" in airflow.doctor("kafka").text

    def test_no_writer(self, airflow, topic, kafka):
        producer = Producer({"bootstrap.servers": kafka.bootstrap})
        producer.produce(topic(), json.dumps(LOAD), timestamp=int(time.time() - 3600) * 1000)
        assert producer.flush(120) == 0
        # All of this is spent waiting for a writer, but it also limits each answer of the broker.
        found = airflow.doctor("writer", timeout=45)
        assert found.troubles == {"writer": "fault"}
        assert "no writer has taken the oldest" in found.text
        assert airflow.ask("write", "--timeout", 180)["events"] == 1  # `doctor` consumed nothing
        assert airflow.doctor("writer").troubles == {}


def test_postgresql_without_the_right_to_write(doctor, cli, new_postgres_database, monkeypatch):
    import psycopg2

    url, user = new_postgres_database(), f"user_{uuid.uuid4().hex}"
    as_user = url.replace("//lineage@", f"//{user}:s3cr3t@")
    with closing(psycopg2.connect(url)) as owner:
        owner.autocommit = True
        run = owner.cursor().execute
        run(f"CREATE USER {user}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        monkeypatch.setenv(f"{PREFIX}STORE", as_user)
        assert "may not create tables" in doctor("store").text
        with monkeypatch.context() as patch:
            patch.setenv(f"{PREFIX}STORE", url)
            assert cli("init-store").code == 0
        run(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}")
        assert "may not change its tables" in doctor("store").text
        run(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {user}")
        assert doctor("schema").troubles == {}


@pytest.mark.once
def test_janusgraph(doctor, ingest, new_graph_namespace, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}STORE", new_graph_namespace())
    ingest(LOAD)
    assert doctor("schema").troubles == {}
    monkeypatch.setattr(pages, "FORMAT", pages.FORMAT - 1)
    assert doctor("schema").troubles == {"schema": "fault"}
