"""MinIO on loopback, with one bucket that takes unsigned requests."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "testuser", "testpass123"
POLICY = {"Version": "2012-10-17", "Statement": [{
    "Effect": "Allow", "Principal": "*", "Action": "s3:*",
    "Resource": ["arn:aws:s3:::bucket", "arn:aws:s3:::bucket/*"]}]}


def curl(*arguments: str) -> bytes:
    return subprocess.check_output(["curl", "--noproxy", "*", "--silent", "--fail", *arguments])


def make_bucket(url: str) -> None:
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{USER}:{PASSWORD}", "--request", "PUT",
              "--header", "x-amz-content-sha256:UNSIGNED-PAYLOAD"]
    curl(*signed, f"{url}/bucket")
    curl(*signed, f"{url}/bucket?policy=", "--data-binary", json.dumps(POLICY))


def is_ready(url: str) -> bool:
    try:
        curl(f"{url}/minio/health/cluster")
    except subprocess.CalledProcessError:
        return False
    return True


@contextmanager
def running(program: Path, folder: Path) -> Iterator[str]:
    """Gives the server's host and port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = {"HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off",
                   "MINIO_CALLHOME_ENABLE": "off", "MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD}
    command = [str(program), "server", "--quiet", "--address", host, "--certs-dir", "certs", "data"]
    with subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_ready(f"http://{host}"):
                if server.poll() is not None:
                    raise RuntimeError("MinIO did not start")
                time.sleep(0.1)
            make_bucket(f"http://{host}")
            yield host
        finally:
            server.terminate()
