"""JSON Lines as an extract."""

import csv
import io
import json
import random

import pytest

TABLE = '<delimited preset="postgresql-csv"/>'
AB = '<text name="a"/><text name="b" optional="true"/>'


def write(fixrec, fields, lines, *options, head=TABLE):
    fixrec.file("in.jsonl", lines)
    return fixrec("write", fixrec.layout(fields, head), "in.jsonl", *options)


def table(result):
    return list(csv.reader(io.StringIO(result.ok().decode(), newline="")))


def test_numbers_keep_every_digit_whatever_the_dialect(fixrec):
    lines = '{"n":12345678901234567890123.45}\n{"n":4.56E+11}\n{"n":-1e-2}\n{"n":"7,5"}\n{"n":[3]}\n'
    assert table(write(fixrec, '<decimal name="n" scale="2"/>', lines, "--decimal-comma")) == [
        ["12345678901234567890123.45"], ["456000000000.00"], ["-0.01"], ["7.50"], ["3.00"]]


def test_lines_as_people_save_them(fixrec):
    lines = '\ufeff\n { "B" : true,\t"x":{"y":[1,{}]}, "a":"\\u00e9\\ud83d\\ude00" } \r\n\n'
    lines += '{"a":null}\r{"a":""}'
    assert write(fixrec, AB, lines).ok().decode() == '"é😀","true"\n,\n"",\n'
    piped = fixrec("write", "layout.xml", "--from", "jsonl", "--skip-last", 2, stdin=lines)
    assert piped.ok().decode() == '"é😀","true"\n'


def test_paths_and_arrays(fixrec):
    fields = """<text name="n" from="payee.name"/><text name="p" from="payee.phones[1]"/>
        <text name="tags" join="|"/><text name="d" from="x.a\\.b"/><text name="x"/>"""
    lines = """{"payee":{"name":"Ada","phones":["1","2","3"]},"tags":["a",1.0,null,{"k":[]}],"x":{"a.b":5}}
        {"payee.name":"Bo","tags":[]}
        {"payee":null,"tags":"c"}"""
    assert table(write(fixrec, fields, lines)) == [
        ["Ada", "2", 'a|1.0||{"k":[]}', "5", '{"a.b":5}'], ["Bo", "", "", "", ""], ["", "", "c", "", ""]]
    write(fixrec, fields, lines + '\n{"payee":"Cy"}').fails(1, "in.jsonl:4", '"payee" is not an object')
    write(fixrec, '<text name="tags"/>', lines).fails(1, "in.jsonl:1", "join=")


def test_an_array_longer_than_its_repeat_is_refused(fixrec):
    fields = '<repeat times="2"><text name="t" width="1"/></repeat>'
    assert write(fixrec, fields, '{"t":["a","b"]}\n{"t":["c"]}', head="").ok() == b"ab\nc \n"
    write(fixrec, fields, '{"t":["a","b","c"]}', head="").fails(1, "more elements than the 2")


def test_a_member_that_no_row_has_is_a_missing_column(fixrec):
    write(fixrec, AB, '{"aa":1,"c":{"d":2}}\n', "-o", "out").fails(1, 'member "a"', '"aa", "c.d"', "optional")
    assert not (fixrec.folder / "out").exists()


@pytest.mark.parametrize("line, words", [
    ('{"a":1,"A":2}', ["twice"]),
    ('{"a":"\\ud83d"}', ["byte 6"]),
    ('{"a":1} {"a":2}', ["byte 9"]),
    ('{"a":01}', ["byte 6"]),
    ("{", ["cut short"]),
    ('[{"a":1}]', ["jq -c"]),
    ('{"a":' + "[" * 100000, ["nested", "50"]),
    (b'{"a":"\xeb"}', ["--input-encoding"]),
], ids=range(8))
def test_bad_lines(fixrec, line, words):
    line = line if isinstance(line, bytes) else line.encode()
    write(fixrec, AB, b'{"a":1}\n\n' + line).fails(1, "in.jsonl:3", *words)


def test_an_empty_file_is_refused(fixrec):
    write(fixrec, AB, "\n").fails(1, "empty")


def test_passing_through_takes_the_first_rows_members_and_loses_no_later_one(fixrec):
    layout = fixrec.file("through.xml", '<layout><delimited header="true"/></layout>')
    lines = '{"a":1,"p":null}\n{"p":{"q":"x"},"t":[1,2]}\n'
    assert table(fixrec("write", layout, "--from", "jsonl", stdin=lines)) == [
        ["a", "p.q", "t"], ["1", "", ""], ["", "x", "[1,2]"]]
    fixrec("write", layout, "--from", "jsonl", stdin=lines * 600 + '{"z":1}').fails(1, ":1201", '"z"')


def random_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 3 else 4)
    if kind < 2:
        return "".join(rng.choices('ab "\\/\t\n\x01é€😀', k=rng.randrange(20)))
    if kind < 4:
        real = rng.random() * 10**rng.randrange(-9, 30)
        return rng.choice([True, False, None, rng.randrange(-10**20, 10**20), real])
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return values if kind == 4 else {f"k{i}": value for i, value in enumerate(values)}


def random_line(rng):
    members = [("a", random_value(rng, 3)), ("a rather long name", random_value(rng)),
               (f"n{rng.randrange(9999)}", random_value(rng))]
    if rng.random() < 0.3:
        rng.shuffle(members)
    separators = rng.choice([(",", ":"), (", ", ": ")])
    line = json.dumps(dict(members), ensure_ascii=rng.random() < 0.5, separators=separators)
    if rng.random() < 0.5:
        at = rng.randrange(len(line))
        line = line[:at] + rng.choice(["", *'{}[],:"\\ 0e.-tu\x02']) + line[at + rng.randrange(2):]
    return line


def pythons_value(line):
    """The text of member a, or None if the line is not valid."""
    try:
        row = json.loads(line, parse_int=str, parse_float=str, object_pairs_hook=list)
        json.dumps(row, ensure_ascii=False).encode()
    except ValueError:
        return None
    value = {name.strip(): value for name, value in row}.get("a")
    return {True: "true", False: "false", None: ""}.get(value, value)


def test_values_and_verdicts_agree_with_pythons_json(fixrec, monkeypatch):
    monkeypatch.setenv("FIXREC_CHUNK_BYTES", "5000")
    rng = random.Random(1)
    lines = [random_line(rng) for _ in range(10000)]
    values = [pythons_value(line) for line in lines]
    fields = '<text name="a"/><constant>.</constant>'
    result = write(fixrec, fields, "\n".join(lines) + "\n", "--rejects", "bad")
    result.fails(4)
    rows = csv.reader(io.StringIO(result.out.decode(), newline=""))
    assert [row[0] for row in rows] == [value for value in values if value is not None]
    rejects = (fixrec.folder / "bad").read_text().split("\n")[:-1]
    assert rejects == [line for line, value in zip(lines, values) if value is None]
