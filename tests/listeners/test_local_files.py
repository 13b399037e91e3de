import json
import os

import pytest

from airflow_ctrip_lineage.extract.encodings import UnreadableFileError
from airflow_ctrip_lineage.extract.local_files import LocalFiles
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES
from airflow_ctrip_lineage.settings import SettingError, Settings


def folders(text):
    return Settings(lambda _, key: text if key == "remote_folders" else None).remote_folders


@pytest.fixture
def files(tmp_path):
    for name in ("any/a.sh", "any/only.sh", "any/dw/a.sh", "etl1/a.sh", "dw/a.sh", "outside.sh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    mapping = {"/jobs/": "any", "ETL1:/jobs": "etl1", "/jobs/dw": "dw", "~/bin": "dw"}
    return LocalFiles(folders(json.dumps({k: str(tmp_path / v) for k, v in mapping.items()})))


@pytest.mark.parametrize(
    ("path", "host", "text"),
    [
        ("/jobs/a.sh", "etl2", "any/a.sh"),
        ("/jobs/a.sh", "", "any/a.sh"),
        ("/jobs/a.sh", "me@Etl1", "etl1/a.sh"),
        ("/jobs/only.sh", "etl1", "any/only.sh"),
        ("/jobs/dw/a.sh", "etl1", "dw/a.sh"),
        ("//jobs/./dw/../a.sh", "etl2", "any/a.sh"),
        ("~/bin/a.sh", "etl2", "dw/a.sh"),
        ("/jobs/../outside.sh", "etl2", None),
        ("/jobs2/a.sh", "etl2", None),
        ("/jobs/gone.sh", "etl2", None),
        ("/jobs/a\0.sh", "", None),
        ("a.sh", "", None),
    ],
)
def test_the_mapping(files, path, host, text):
    assert files.read(path, host) == text


def test_a_mapped_folder_itself_is_found(files, tmp_path):
    assert files.locate("/jobs/", "etl1") == tmp_path / "etl1"


def test_a_local_file_is_not_taken_for_another_hosts(files, tmp_path):
    assert files.read(str(tmp_path / "outside.sh")) == "outside.sh"
    assert files.read(str(tmp_path / "outside.sh"), "etl1") is None
    assert files.read(str(tmp_path / "outside.sh"), "me@127.0.0.1") == "outside.sh"


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_files_as_users_save_them(tmp_path, encoding):
    path = tmp_path / "订单 日报.SH"
    path.write_bytes("# 每日订单汇总\r\nhive -f a.sql\r\n".encode(encoding))
    assert LocalFiles().read(str(path)) == "# 每日订单汇总\nhive -f a.sql\n"


def test_what_cannot_be_read_has_a_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    (tmp_path / "link").symlink_to("nowhere")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_SCRIPT_BYTES + 1)
    causes = {"pipe": "regular", "binary": "binary", "link": "No such", "huge": "16 MiB"}
    for name, cause in causes.items():
        with pytest.raises(UnreadableFileError, match=cause):
            LocalFiles().read(str(tmp_path / name))


@pytest.mark.parametrize(
    "text",
    ["/a=/b", "[]", '{"jobs": "/b"}', '{"/a": "b"}', '{"/a": 1}', '{"me:s3cr3t@h:/a": "/b"}'],
)
def test_a_bad_setting_is_refused(text):
    with pytest.raises(SettingError, match="remote_folders") as refusal:
        folders(text)
    assert "s3cr3t" not in str(refusal.value)
