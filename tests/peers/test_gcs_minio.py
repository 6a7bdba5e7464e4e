"""Uploads and downloads against MinIO, checked with curl."""

import gzip
import signal
import sys
import time
from pathlib import Path
from urllib.parse import quote

import pytest

from minio_server import curl, running

sys.path.append(str(Path(__file__).parent.parent / "cli"))
from gcs_client import LARGE, SMALL, Client, extract, records  # noqa: E402


@pytest.fixture(scope="module")
def host(peer, tmp_path_factory):
    with running(peer("minio") / "bin" / "minio", tmp_path_factory.mktemp("minio")) as host:
        yield host


@pytest.fixture
def client(fixrec, host):
    return Client(fixrec, host, STORAGE_EMULATOR_HOST=f"http://{host}")


def holds(host, name, data):
    return curl(f"http://{host}/bucket/{quote(name)}") == data


def has_uploads(host):
    return b"<Upload>" in curl(f"http://{host}/bucket?uploads")


def names(host):
    return curl(f"http://{host}/bucket").decode()


@pytest.mark.parametrize("count", [0, SMALL, LARGE, 60000])
def test_an_upload_is_what_curl_gets_and_reads_back(client, host, count):
    name = f"a folder/Zoë $5 100% me@work+{count}.dat"
    client.upload(count, to=f"gs://bucket/{name}").ok()
    assert holds(host, name, records(count)) and not has_uploads(host)
    same = client.run("read", client.layout, f"gs://bucket/{name}").ok() == extract(count)
    assert same


def test_what_curl_put_is_read(client, host, fixrec):
    curl("--upload-file", fixrec.file("in.gz", gzip.compress(extract(SMALL))), f"http://{host}/bucket/in.csv")
    assert client.download().ok() == records(SMALL)
    client.download(url="gs://bucket/missing").fails(3, "no such object")


def test_a_series_replaces_an_earlier_one(client, host):
    client.upload(5, "--split-every", 1, to="gs://bucket/split.dat").ok()
    client.upload(LARGE, "--split-every", 2200, to="gs://bucket/split.dat").ok()
    assert all(holds(host, f"split{index}.dat", records(2200, 2200 * index)) for index in range(5))
    assert ".fixrec-" not in names(host) and not has_uploads(host)


def test_bad_data_leaves_the_earlier_object(client, host):
    client.upload(SMALL, to="gs://bucket/kept.dat").ok()
    client.upload(LARGE, to="gs://bucket/kept.dat", tail=b"oops\n").fails(1, "oops")
    client.upload(LARGE, "--no-clobber", to="gs://bucket/kept.dat").fails(3, "--no-clobber")
    assert holds(host, "kept.dat", records(SMALL)) and not has_uploads(host)


def test_a_large_no_clobber_fails_cleanly_without_the_json_api(client, host):
    client.upload(LARGE, "--no-clobber", to="gs://bucket/fresh.dat").fails(3, "gs://bucket/fresh.dat")
    assert "fresh" not in names(host) and ".fixrec-" not in names(host)


def test_a_signal_leaves_no_parts(client, host):
    process = client.begin_upload(to="gs://bucket/stopped.dat")
    while not has_uploads(host) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGTERM)
    assert client.finish(process).status != 0
    assert "stopped" not in names(host) and not has_uploads(host)
