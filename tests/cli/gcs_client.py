"""Runs fixrec where it can reach nothing but a stand-in, and can find no credentials but a test's own."""

import os
import subprocess

from conftest import Result

FIELDS = '<integer name="id" width="9"/><filler width="990"/>'
SMALL, LARGE = 3, 11000  # rows, for one request and for three parts


def extract(count):
    return b"id\n" + b"".join(b"%d\n" % number for number in range(count))


def records(count, first=0):
    return b"".join(b"%9d%990s\n" % (number, b"") for number in range(first, first + count))


class Client:
    def __init__(self, fixrec, host, **environment):
        self.fixrec = fixrec
        self.layout = fixrec.layout(FIELDS)
        self.environment = {
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
            "HOME": str(fixrec.folder), "GCE_METADATA_HOST": host,
            # Any other address that a fault made fixrec ask for would end at the stand-in too.
            "all_proxy": f"http://{host}", "no_proxy": "127.0.0.1", **environment}

    def start(self, *arguments):
        return subprocess.Popen(
            [self.fixrec.binary, *map(str, arguments)], cwd=self.fixrec.folder, env=self.environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    @staticmethod
    def finish(process, stdin=b""):
        try:
            out, err = process.communicate(stdin, timeout=120)
        finally:
            process.kill()
        return Result(process.returncode, out, err.decode(errors="replace"))

    def run(self, *arguments, stdin=b""):
        return self.finish(self.start(*arguments), stdin)

    def upload(self, count, *options, to="gs://bucket/out.dat", tail=b""):
        return self.run("write", self.layout, "-o", to, *options, stdin=extract(count) + tail)

    def begin_upload(self, *options, to="gs://bucket/out.dat"):
        """Gives rows for three parts and some chunks more, and leaves the input open."""
        process = self.start("write", self.layout, "-o", to, *options)
        process.stdin.write(extract(20000).replace(b"\n", b",%s\n" % (b"unused" * 20)))
        process.stdin.flush()
        return process

    def download(self, *options, url="gs://bucket/in.csv"):
        return self.run("write", self.layout, url, *options)
