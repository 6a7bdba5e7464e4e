"""Runs a fixrec layout over a Spark DataFrame, and makes a part file of each partition that has rows.

    spark-submit fixrec_spark.py LAYOUT INPUT OUTPUT [--format parquet] [--set NAME=VALUE]...

Or pass this file to --py-files, and call write_parts from a job of your own. OUTPUT is a new folder on a
file system that the driver and the executors share. See fixrec-sequence(5).
"""

import argparse
import contextlib
import datetime
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

import pyarrow
from pyspark import SparkFiles, TaskContext
from pyspark.sql import Column, DataFrame, SparkSession, functions


def as_json_lines(frame: DataFrame) -> DataFrame:
    """JSON keeps decimals exact, and nulls apart from empty text."""
    def exactly(name: str, kind: str) -> Column:
        column = frame["`" + name.replace("`", "``") + "`"]
        if kind.startswith("timestamp"):
            column = column.cast("string")  # to_json would drop the microseconds
        return (functions.hex(column) if kind == "binary" else column).alias(name)

    row = functions.struct(*(exactly(name, kind) for name, kind in frame.dtypes))
    line = functions.to_json(row, {"ignoreNullFields": "false"})
    return frame.select(functions.concat(line, functions.lit("\n")))


def convert(batches: Iterable[Any], binary: str, layout: str, options: Sequence[str], part: Path) -> None:
    """Runs on an executor, where shared libraries that came by --files lie beside the binary."""
    shipped = Path(SparkFiles.getRootDirectory()).resolve()
    command = [str(shipped / binary), "write", str(shipped / layout) if layout.endswith(".xml") else layout,
               "--from", "jsonl", "--threads", "1", "--no-create-folders", "-o", str(part), *options]
    environment = {**os.environ, "LD_LIBRARY_PATH": str(shipped)}
    with tempfile.TemporaryFile() as messages:
        fixrec = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=messages, env=environment)
        assert fixrec.stdin is not None
        try:
            with contextlib.suppress(BrokenPipeError), fixrec.stdin:  # it stops reading at bad rows
                for batch in batches:
                    fixrec.stdin.write("".join(batch.column(0).to_pylist()).encode())
        finally:
            fixrec.wait()
        messages.seek(0)
        said = messages.read().decode(errors="replace")
    if fixrec.returncode != 0:
        raise RuntimeError(f"fixrec failed on {part.stem}, with status {fixrec.returncode}:\n{said}")
    sys.stderr.write(said)  # what was cut or rounded goes to the executor's log


def write_parts(frame: DataFrame, layout: str, output: str, binary: str, options: Sequence[str] = ()) -> None:
    """The folder appears only when every part is whole.

    Each attempt at a task writes under a name of its own, and only the attempts that Spark accepted are kept.
    So a task that is retried, or run twice at once, cannot repeat or lose a row.
    """
    folder = Path(output).resolve()
    if folder.exists():
        raise FileExistsError(f"{folder} is there already; remove it or name another folder")
    for file in [binary, layout] if layout.endswith(".xml") else [binary]:
        frame.sparkSession.sparkContext.addFile(file)
    one_clock = ["--now", datetime.datetime.now().isoformat(timespec="seconds")]
    all_options = list(options) if "--now" in options else [*one_clock, *options]
    attempts = Path(tempfile.mkdtemp(prefix=f"_{folder.name}.", dir=folder.parent))
    attempts.chmod(folder.parent.stat().st_mode)  # executors may run as another user

    def task(batches: Iterable[Any]) -> Iterator[Any]:
        context = TaskContext.get()
        assert context is not None
        part = attempts / f"part-{context.partitionId():05}.{context.taskAttemptId()}"
        filled = (batch for batch in batches if batch.num_rows > 0)
        first = next(filled, None)
        if first is not None:
            convert(itertools.chain([first], filled), Path(binary).name, Path(layout).name, all_options, part)
            yield pyarrow.record_batch({"part": [str(part)]})

    try:
        accepted = as_json_lines(frame).mapInArrow(task, "part string").collect()
        (attempts / "done").mkdir()
        for part in (Path(row.part) for row in accepted):
            part.rename(attempts / "done" / part.stem)
        (attempts / "done" / "_SUCCESS").touch()
        (attempts / "done").rename(folder)
    finally:
        shutil.rmtree(attempts, ignore_errors=True)


def read_csv(spark: SparkSession, path: str) -> DataFrame:
    """Every column stays text, so that no amount passes through a float.

    Spark splits a file at line ends, even inside quotes. Where that could tear a row, files are read whole.
    """
    quotes = functions.regexp_count("value", functions.lit('"'))
    may_span_lines = not spark.read.text(path).where(quotes % 2 == 1).isEmpty()
    return spark.read.csv(path, header=True, escape='"', mode="FAILFAST", enforceSchema=False,
                          multiLine=may_span_lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="Other options go to `fixrec write`.", allow_abbrev=False)
    parser.add_argument("layout", help="a file that ends in .xml")
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--format", default="csv", help="of the input, as Spark names it")
    parser.add_argument("--fixrec", default=shutil.which("fixrec"), required=shutil.which("fixrec") is None)
    arguments, options = parser.parse_known_args()
    spark = SparkSession.builder.appName("fixrec").getOrCreate()
    frame = (read_csv(spark, arguments.input) if arguments.format == "csv"
             else spark.read.load(arguments.input, format=arguments.format))
    write_parts(frame, arguments.layout, arguments.output, arguments.fixrec, options)


if __name__ == "__main__":
    main()
