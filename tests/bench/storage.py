"""Runs a stand-in for Cloud Storage until it is terminated: storage.py MBITS, or storage.py PATH/minio."""

import importlib
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path += [str(Path(__file__).resolve().parent.parent / folder) for folder in ("cli", "peers")]


def serve_at(host: str) -> None:
    print(f"STORAGE_EMULATOR_HOST=http://{host}", flush=True)
    signal.pause()


def serve_slowly(megabits: int) -> None:
    storage: Any = importlib.import_module("gcs_mock").Storage(bytes_per_second=megabits * 1e6 / 8)
    storage.fault = lambda request: storage.requests.clear()
    serve_at(storage.host)


def serve_minio(program: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        with importlib.import_module("minio_server").running(program, Path(folder)) as host:
            serve_at(host)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.argv[1].isdigit():
        serve_slowly(int(sys.argv[1]))
    else:
        serve_minio(Path(sys.argv[1]))
