"""The norconex layout and its example."""

import csv
import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

SERIES = ["--output-template", "log/{param:prefix}{now}{param:suffix}_{part}.csv",
          "--no-clobber", "--skip-empty"]
TAGS = '<record><insert after="reference"><text name="tags" from="metadata.dc\\.tags" {}/></insert></record>'


def upsert(content="text", **more):
    return {"type": "upsert", "reference": "/a", "content": content, **more}


def commit(fixrec, requests, *options, changes="", attributes=""):
    fixrec.file("log.xml", f'<layout extends="norconex" {attributes}>{changes}</layout>')
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    return fixrec("write", "log.xml", *options, stdin=lines)


def rows(result):
    return list(csv.reader(result.ok().decode().splitlines()))[1:]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_one_series_with_a_type_column(fixrec):
    requests = [upsert(" a,b\n"), {"type": "delete", "reference": "/b", "content": "stale"}, upsert(None)]
    commit(fixrec, requests, *SERIES, "--split-every", 2, "--set", "prefix=web", "--set", "suffix=-x",
           "--now", "2027-01-31T21:05:09.123").ok()
    assert files_in(fixrec.folder / "log") == {
        "web2027-01-31T21-05-09-123-x_1.csv": b'type,reference,content\nupsert,/a,"a,b"\ndelete,/b,\n',
        "web2027-01-31T21-05-09-123-x_2.csv": b"type,reference,content\nupsert,/a,\n"}


def test_two_compressed_series_without_one(fixrec):
    requests = [upsert("1"), {"type": "delete", "reference": "/b"}, upsert("2")]
    commit(fixrec, requests, "--output-template", "log/{field:type}-{part}.csv.gz", "--split-every", 1,
           changes='<delimited header="false"/><record><remove name="type"/></record>').ok()
    assert {name: gzip.decompress(data) for name, data in files_in(fixrec.folder / "log").items()} == {
        "upsert-1.csv.gz": b"/a,1\n", "upsert-2.csv.gz": b"/a,2\n", "delete-1.csv.gz": b"/b,\n"}


def test_a_run_of_deletes_needs_no_content(fixrec):
    assert rows(commit(fixrec, [{"type": "delete", "reference": "/b"}])) == [["delete", "/b", ""]]


def test_files_are_never_updated_and_quick_runs_do_not_collide(fixrec):
    for _ in range(5):
        commit(fixrec, [upsert()], *SERIES).ok()
    commit(fixrec, [upsert()], *SERIES, "--now", "2027-01-31").ok()
    before = files_in(fixrec.folder / "log")
    commit(fixrec, [upsert("other")], *SERIES, "--now", "2027-01-31").fails(3, "exists")
    assert files_in(fixrec.folder / "log") == before and len(before) == 6


@pytest.mark.parametrize("whole, own, length", [
    (None, None, 5096), (0, None, 5096), (-1, None, 6001), (7, None, 7), (7, 0, 7), (0, 0, 5096),
    (7, -1, 6001), (-1, 3001, 3001), (7, 9, 9),
])
def test_joined_values_are_cut_in_characters_and_counted(fixrec, whole, own, length):
    def limit(number):
        return "" if number is None else f'truncate-at="{number}"'
    values = ["😀" * 3000, "é" * 3000]
    result = commit(fixrec, [upsert(metadata={"dc.tags": values})], changes=TAGS.format(limit(own)),
                    attributes=limit(whole))
    assert rows(result) == [["upsert", "/a", "|".join(values)[:length], "text"]]
    assert ("1 value cut" in result.err) == (length < 6001)


def test_content_is_cut_but_a_reference_is_not(fixrec):
    result = commit(fixrec, [upsert("c" * 6000, reference="r" * 6000)])
    assert rows(result) == [["upsert", "r" * 6000, "c" * 5096]]


def test_another_preset_keeps_lf_and_writes_no_null(fixrec):
    changes = '<delimited preset="mysql"/><defaults><text join=""/></defaults>' + TAGS.format("")
    result = commit(fixrec, [upsert("a\nb", metadata={"dc.tags": ["x", "y"]}), upsert(None)], changes=changes)
    assert result.ok() == b"type\treference\ttags\tcontent\nupsert\t/a\txy\ta\\nb\nupsert\t/a\t\t\n"


@pytest.mark.parametrize("request_, word", [
    (upsert(type="update"), "upsert|delete"),
    (upsert(type=None), "type"),
    (upsert(reference=" "), "reference"),
    ({"type": "delete"}, "reference"),
    ({"type": "upsert", "reference": "/a", "body": "misnamed"}, "content"),
])
def test_bad_requests(fixrec, request_, word):
    commit(fixrec, [upsert(), request_], *SERIES).fails(1, "stdin:2:", word)
    assert not (fixrec.folder / "log").exists()


def test_a_log_passes_its_own_check(fixrec):
    log = commit(fixrec, [upsert("c" * 6000), {"type": "delete", "reference": "/b"}]).ok()
    fixrec("check", "norconex", "-", stdin=log).ok()
    fixrec("check", "norconex", "-", stdin=log.replace(b"delete", b"remove")).fails(1, "stdin:3: type")


def test_a_log_without_content(fixrec):
    changes = '<record><remove name="content"/><remove name="has_content"/></record>'
    result = commit(fixrec, [{"type": "upsert", "reference": "/a"}], changes=changes)
    assert rows(result) == [["upsert", "/a"]]


def test_the_example(fixrec):
    path = f"{Path(fixrec.binary).parent}:{os.environ['PATH']}"
    subprocess.run([fixrec.root / "examples/norconex/commit.sh", fixrec.folder], check=True,
                   env={**os.environ, "PATH": path})
    files = {re.sub(r"\d{4}-[-T\d]{18}", "TIME", name): data.decode()
             for name, data in files_in(fixrec.folder).items()}
    header = "action,reference,title,keywords,content\n"
    assert files == {
        "site-delete-TIME_1.csv": header + "delete,https://example.com/old,Old prices,,\n",
        "site-upsert-TIME_1.csv": header + 'upsert,https://example.com/,Home,tea; coffee,"Welcome, reader."\n'
        'upsert,https://example.com/about,Über uns: everything you,,"We sell ""tea""."\n',
        "site-upsert-TIME_2.csv": header + "upsert,https://example.com/empty,,,\n"}
