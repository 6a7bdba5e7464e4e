"""fixrec infer on extracts."""

import csv
import io
import json
import random
from decimal import Decimal
from xml.etree import ElementTree

import pytest

EXTRACT = """id,Zip code,branch,name,amount,posted,note
1,02134,007,Zoë,-12.5,2027-01-31,
20,10001,12,"Ng, Li",,31 Jan 2027,
3,94105,3,Ada,"1,048.25",2027/02/01,
"""


def infer(fixrec, extract, *options, name="in.csv"):
    fixrec.file(name, extract)
    layout = fixrec("infer", name, *options).ok()
    fixrec.file("inferred.xml", layout)
    return layout.decode()


def fields(layout):
    return [(field.tag, field.attrib) for field in ElementTree.fromstring(layout).find("record")]


def test_the_layout_is_readable(fixrec):
    assert infer(fixrec, EXTRACT) == """<layout name="in">
  <fixed encoding="UTF-8" record-delimiter="lf"/>
  <record>
    <integer name="id"       width="2"/>
    <digits  name="Zip code" width="5"/>
    <text    name="branch"   width="3"/>
    <text    name="name"     width="6"/>
    <decimal name="amount"   width="7" scale="2" null="spaces"/>
    <date    name="posted"   format="%Y-%m-%d"/>
    <text    name="note"     width="1"/>  <!-- empty in every row -->
  </record>
</layout>
"""


@pytest.mark.parametrize("values", [
    ["+4420712", "+331234"], ["12E3", "1"], ["555 123", "1"], ["(12)"], ["12-"], ["01.5"], ["1."], ["1,234"],
    ["03/04/2027"], ["12:30"], ["2027-01-31", "2027-01-31T09:30:00"], ["2027-02-30"], [" 12"],
])
def test_what_might_be_a_code_stays_text(fixrec, values):
    assert fields(infer(fixrec, "a,b\n" + "".join(f'x,"{value}"\n' for value in values)))[1][0] == "text"


def test_options_are_hinted_at_and_repeated(fixrec):
    extract = "a;b\n1.048,50;03/04/2027\n"
    layout = infer(fixrec, extract)
    assert "decimal-comma" in layout and "date-order" in layout
    infer(fixrec, extract, "--decimal-comma", "--date-order", "dmy")
    assert fixrec("write", "inferred.xml", "in.csv").ok() == b"1048.502027-04-03\n"


def test_the_whole_file_is_read_unless_a_sample_is_asked_for(fixrec, monkeypatch):
    monkeypatch.setenv("FIXREC_CHUNK_BYTES", "300")
    extract = "a,b\n" + "1,x\n" * 1000 + "22,x\nthree,x\n"
    for sample, tag, width in [(None, "text", "5"), (1000, "integer", "1"), (1001, "integer", "2")]:
        options = ["--sample", sample] if sample else []
        assert fields(infer(fixrec, extract, *options))[0] == (tag, {"name": "a", "width": width})


def test_chosen_columns(fixrec):
    infer(fixrec, EXTRACT, "--columns", "zip_code,ID")
    assert fixrec("write", "inferred.xml", "in.csv").ok() == b"02134 1\n1000120\n94105 3\n"
    fixrec("infer", "in.csv", "--columns", "zap").fails(2, '"zap"', '"Zip code"')
    infer(fixrec, "a,b,c\n", "--no-header", "--columns", "column_3,column_1")
    assert fixrec("write", "inferred.xml", "in.csv").ok() == b"ca\n"


def test_spaces_are_kept_unless_they_follow_every_separator(fixrec):
    for header, expected in [("a,b", b"1 x\n"), ("a, b", b"1x \n")]:
        infer(fixrec, header + "\n1, x\n")
        assert fixrec("write", "inferred.xml", "in.csv").ok() == expected


def test_awkward_names(fixrec):
    infer(fixrec, ',"<a> & ""b""\nc",d.e[0],\n1,2,3,4\n')
    assert fixrec("write", "inferred.xml", "in.csv").ok() == b"1234\n"
    fixrec("infer", fixrec.file("twice.csv", "a,b,A\n1,2,3\n")).fails(1, "twice")


def test_widths_are_in_the_encoding_asked_for(fixrec):
    for encoding, codec in [("IBM037", "cp037"), ("UTF-16LE", "utf-16-le")]:
        infer(fixrec, "a,b\nZoë,12\n", "--encoding", encoding, "--record-delimiter", "none")
        assert fixrec("write", "inferred.xml", "in.csv").ok() == "Zoë12".encode(codec)
    fixrec("infer", "in.csv", "--encoding", "ASCII").fails(1, '"a"', "ASCII")


def test_json_members_are_found_in_any_row(fixrec):
    rows = [{"id": 1, "p": None, "tags": ["a|b", "c"]}, {"id": 2, "p": {"q.r": 1.5}}] * 600
    rows.append({"id": 3, "late": {"x": "yes"}})
    infer(fixrec, "".join(json.dumps(row) + "\n" for row in rows), "--to", "delimited", name="in.jsonl")
    lines = fixrec("write", "inferred.xml", "in.jsonl").ok().decode().splitlines()
    assert lines[:3] + lines[-1:] == ["id,tags,p.q\\.r,late.x", "1,a|b;c,,", "2,,1.5,", "3,,,yes"]


MAKERS = [
    lambda rng: str(rng.randrange(-10**rng.randrange(1, 25), 10**9)),
    lambda rng: f"{rng.randrange(-999, 999)}.{rng.randrange(10**rng.randrange(1, 6))}",
    lambda rng: f"{rng.randrange(1000):04}",
    lambda rng: "0" * rng.randrange(3) + str(rng.randrange(99)),
    lambda rng: f"20{rng.randrange(100):02}-0{rng.randrange(1, 10)}-1{rng.randrange(10)}",
    lambda rng: f"2027-01-31T09:30:0{rng.randrange(10)}.12{rng.randrange(1, 10)}+05:30",
    lambda rng: "".join(rng.choices([*'a é😀\n\t",', "e\u0301"], k=rng.randrange(9))) + "z",
]


@pytest.mark.parametrize("kind", ["fixed", "delimited", "sequence"])
def test_writing_with_the_inferred_layout_loses_nothing(fixrec, kind):
    rng = random.Random(kind)
    columns = [(rng.sample(MAKERS, rng.choice([1, 1, 2])), rng.choice([0, 0.2])) for _ in range(150)]
    rows = [["" if rng.random() < nulls else rng.choice(makers)(rng) for makers, nulls in columns]
            for _ in range(30)]
    extract = io.StringIO()
    csv.writer(extract).writerows([[f"c{i}" for i in range(len(columns))], *rows])
    tags = [tag for tag, _ in fields(infer(fixrec, extract.getvalue(), "--to", kind))]
    assert set(tags) == {"integer", "decimal", "digits", "date", "text"}
    written = fixrec("write", "inferred.xml", "in.csv", "-o", "out")
    assert (written.status, written.err) == (0, "")
    back = list(csv.reader(io.StringIO(fixrec("read", "inferred.xml", "out").ok().decode(), newline="")))[1:]

    def meant(table):
        return [[Decimal(v) if v and tag == "decimal" else v for tag, v in zip(tags, row)] for row in table]
    assert meant(back) == meant(rows)
