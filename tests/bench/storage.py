"""Runs a stand-in for Cloud Storage until it is terminated: storage.py MBITS, or storage.py PATH/minio."""

import importlib
import signal
import sys
import tempfile
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parent.parent / folder) for folder in ("cli", "peers")]


def serve_at(host: str) -> None:
    print(f"STORAGE_EMULATOR_HOST=http://{host}", flush=True)
    signal.pause()


def serve_slowly(megabits: int) -> None:
    """Checks each part, and keeps none: joining them would be the stand-in's time and not fixrec's."""
    mock = importlib.import_module("gcs_mock")
    storage = mock.Storage(bytes_per_second=megabits * 1e6 / 8)
    storage.fault = lambda request: storage.requests.clear()
    storage.on_part = storage.on_complete = lambda request: mock.Reply(headers=[("ETag", '"dropped"')])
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
