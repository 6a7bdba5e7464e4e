"""Bad rows, rejects, the report, and their independence of threads and chunks."""

import json
import random
import subprocess

import pytest

FIELDS = '<integer name="id" width="4"/><decimal name="amount" width="6" scale="2"/>'


def extract(count, bad=()):
    return "id,amount\n" + "".join(f"{n},{'oops' if n in bad else '1.50'}\n" for n in range(1, count + 1))


def records(numbers):
    return "".join(f"{n:4}  1.50\n" for n in numbers).encode()


def test_the_first_20_bad_rows_are_listed_in_order(fixrec):
    fixrec.file("out.dat", "yesterday")
    result = fixrec.write(FIELDS, extract(1000, range(900, 925)), "-o", "out.dat")
    result.fails(1, "25 bad rows", "out.dat was not written")
    assert [line.split(":")[1] for line in result.err.splitlines()[:-1]] == [str(n) for n in range(901, 921)]
    assert (fixrec.folder / "out.dat").read_text() == "yesterday"


def test_a_stream_stops_before_the_first_bad_row(fixrec):
    result = fixrec.write(FIELDS, extract(1000, {700, 900}))
    result.fails(1, "2 bad rows")
    assert result.out == records(range(1, 700))


def test_a_live_job_fails_without_waiting_for_more_input(fixrec):
    command = [fixrec.binary, "write", fixrec.layout(FIELDS), "--flush-every", "1", "--threads", "3"]
    with subprocess.Popen(command, cwd=fixrec.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, bufsize=0) as job:
        job.stdin.write(b"id,amount\n")
        for number in range(1, 5):
            job.stdin.write(f"{number},1.50\n".encode())
            assert job.stdout.readline() == records([number])
        job.stdin.write(b"5,oops\n")
        assert job.wait(timeout=30) == 1


def test_rejects_can_be_mended_and_rerun(fixrec):
    rows = 'id,amount\r\n1,1.50\r\n"2","o\nops"\r\n3,1.50\r\n4,1,5\r\n5,oops'
    result = fixrec.write(FIELDS, rows, "--rejects", "bad.csv", "--report", "r.json", "--label", 'a "b"')
    result.fails(4, "in.csv:3:", "in.csv:6:", "in.csv:7:", "3 of 5 rows rejected", "bad.csv")
    assert result.out == records([1, 3])
    rejects, reasons = fixrec.folder / "bad.csv", fixrec.folder / "bad.csv.reasons"
    assert rejects.read_bytes() == b'id,amount\r\n"2","o\nops"\r\n4,1,5\r\n5,oops'
    assert reasons.read_text().splitlines() == result.err.splitlines()[:3]
    assert {path.stat().st_mode & 0o777 for path in (rejects, reasons)} == {0o600}
    report = json.loads((fixrec.folder / "r.json").read_text())
    assert [report[key] for key in ("rows_read", "rows_written", "rows_rejected", "label", "rejects")] == [
        5, 2, 3, 'a "b"', ["bad.csv"]]
    mended = rejects.read_bytes().replace(b"o\nops", b"1.5").replace(b"oops", b"1.5").replace(b"1,5", b"1.5")
    assert fixrec.write(FIELDS, mended, "--rejects", "bad.csv").ok() == records([2, 4, 5])
    assert not rejects.exists() and not reasons.exists()


@pytest.mark.parametrize("encoding, name",
                         [("cp1252", "CP1252"), ("utf-16", "UTF-16"), ("utf-16-be", "UTF-16BE")])
def test_rejects_keep_the_encoding_of_their_input(fixrec, encoding, name):
    rows = "id,amount\n1,1.50\n2,é\n".encode(encoding)
    fixrec.write(FIELDS, rows, "--input-encoding", name, "--rejects", "bad.csv").fails(4)
    assert (fixrec.folder / "bad.csv").read_bytes() == "id,amount\n2,é\n".encode(encoding)


def test_each_header_gets_a_rejects_file(fixrec):
    inputs = [fixrec.file("a.csv", "id,amount\n1,1.5\n2,x"), fixrec.file("b.csv", "amount;id\nx;3\n1.5;4\n"),
              fixrec.file("c.csv", "id,amount\n5,x\n")]
    result = fixrec("write", fixrec.layout(FIELDS), *inputs, "--rejects", "bad.csv")
    result.fails(4, "bad.csv, bad.header2.csv")
    assert result.out == records([1, 4])
    assert (fixrec.folder / "bad.csv").read_text() == "id,amount\n2,x\n5,x\n"
    assert (fixrec.folder / "bad.header2.csv").read_text() == "amount;id\nx;3\n"
    fixrec.file("bad.header2.csv", "amount;id\n1;3\n")
    fixrec("write", "layout.xml", "bad.header2.csv", "--rejects", "bad.csv").fails(2, "bad.header2.csv")
    fixrec("write", "layout.xml", inputs[0], "--rejects", "bad.csv").fails(4)
    assert not (fixrec.folder / "bad.header2.csv").exists()


@pytest.mark.parametrize("bad, options, cause", [
    ({1, 2, 3}, [], "every row"), ({1, 3}, ["--max-rejects", 1], "--max-rejects"),
    ({1}, ["--max-rejects", 0], "--max-rejects"), ({1}, ["--expect-rows", 2], "read 3 rows")])
def test_a_failed_run_publishes_nothing(fixrec, bad, options, cause):
    fixrec.write(FIELDS, extract(3, bad), "-o", "out.dat", "--rejects", "bad.csv", "--report", "r.json",
                 *options).fails(1, cause)
    assert sorted(path.name for path in fixrec.folder.iterdir()) == ["in.csv", "layout.xml"]


def test_limits_that_are_met(fixrec):
    result = fixrec.write(FIELDS, extract(3, {2}), "--rejects", "bad.csv", "--max-rejects", 1,
                          "--expect-rows", 3)
    assert (result.status, result.out) == (4, records([1, 3]))


@pytest.mark.parametrize("options", [
    "--rejects in.csv", "--rejects layout.xml", "--report in.csv", "--report ./layout.xml", "-o in.csv",
    "-o x --rejects x", "-o x --report ./x", "--rejects x --report x", "--rejects x -o x.reasons",
    "--report -", "--max-rejects 3", "--rejects gs://bucket/x", "--threads 0", "--now soon"])
def test_usage_that_could_lose_something(fixrec, options):
    fixrec.write(FIELDS, extract(2, {1}), *options.split()).fails(2)
    assert (fixrec.folder / "in.csv").read_text() == extract(2, {1})
    assert sorted(path.name for path in fixrec.folder.iterdir()) == ["in.csv", "layout.xml"]


def test_only_changes_to_written_rows_are_counted(fixrec):
    fields = '<decimal name="a" width="4" scale="1" round="down"/><text name="b" width="1"/>'
    fixrec.write(fields, "a,b\n1.25,x\n1.25,long\n1.2,x\n", "--rejects", "bad", "--report", "r.json").fails(4)
    assert json.loads((fixrec.folder / "r.json").read_text())["values_rounded"] == 1


def test_cents(fixrec):
    rows = 'id,amount\n1,150\n2,5\n3,-5\n4,-1250\n5,"1,000.0"\n'
    assert fixrec.write(FIELDS, rows, "--cents", "Amount").ok().decode().splitlines() == [
        "   1  1.50", "   2  0.05", "   3 -0.05", "   4-12.50", "   5 10.00"]
    fixrec.write(FIELDS, "id,amount\n1,12.50\n", "--cents", "amount").fails(1, "whole number of cents")
    fixrec.write(FIELDS, rows, "--cents", "amonut").fails(2, "amonut")


def test_inputs_that_pass_through_must_have_the_same_columns(fixrec):
    layout = fixrec.file("all.xml", '<layout><delimited record-delimiter="lf"/></layout>')
    first = fixrec.file("a.csv", "a,b\n1,2\n")
    assert fixrec("write", layout, first, fixrec.file("b.csv", "B,A\n4,3\n")).ok() == b"1,2\n3,4\n"
    fixrec("write", layout, first, fixrec.file("c.csv", "a,b,c\n1,2,3\n")).fails(1, "c.csv", "columns")


def test_a_missing_input_is_found_before_any_output(fixrec):
    result = fixrec.write(FIELDS, extract(3), "absent.csv")
    result.fails(3, "absent.csv")
    assert result.out == b""


@pytest.mark.parametrize("options", [[], ["--rejects", "bad.csv"],
                                     ["--rejects", "bad.csv", "--max-rejects", 30]])
def test_threads_and_chunks_change_nothing(fixrec, options):
    fixrec.file("in.csv", extract(5000, set(random.Random(1).sample(range(500, 5000), 60))))
    outcomes = set()
    for threads, chunk in [(1, 0), (2, 64), (3, 1000), (8, 300)]:
        result = fixrec("write", fixrec.layout(FIELDS), "in.csv", "--threads", threads, *options,
                        env={"FIXREC_CHUNK_BYTES": str(chunk)})
        side_files = tuple(path.read_bytes() for path in sorted(fixrec.folder.glob("bad.*")))
        outcomes.add((result.status, result.out, result.err, side_files))
    assert len(outcomes) == 1 and result.status in (1, 4)
