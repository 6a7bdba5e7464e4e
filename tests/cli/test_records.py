"""Fields within fixed-width records: positions, marks, encodings and the columns that reading gives."""

import json

import pytest

PAIR = '<integer name="n" width="3"/><text name="t" width="4"/>'


@pytest.mark.parametrize("encoding, text, stored", [
    ("UTF-8", "Zoë", "5A6FC3AB20"), ("CP1252", "Zoë", "5A6FEB2020"), ("IBM037", "[]!", "BABB5A4040"),
    ("IBM500", "[]!", "4A5A4F4040"), ("IBM1047", "[]!", "ADBD5A4040"), ("IBM1140", "€", "9F40404040"),
    ("SHIFT_JIS", "日本", "93FA967B20"),
])
def test_text_in_each_encoding(fixrec, encoding, text, stored):
    head = f'<fixed encoding="{encoding}" record-delimiter="none"/>'
    assert fixrec.write('<text name="t" width="5"/>', f"t\n{text}\n", head=head).ok() == bytes.fromhex(stored)
    assert fixrec("read", "layout.xml", stdin=bytes.fromhex(stored)).ok().decode() == f"t\n{text}\n"


def test_only_text_is_translated(fixrec):
    fields = """<constant>A</constant><integer name="p" storage="packed" digits="3"/>
        <filler width="2" pad="hex:FF"/><text name="t" width="2"/><text name="a" width="2" encoding="ASCII"/>
        <integer name="b" storage="binary" width="2"/>"""
    table = "p,t,a,b\n" + "414,x,x,16706\n" * 70
    stored = fixrec.write(fields, table, head='<fixed encoding="IBM037" record-delimiter="nl"/>').ok()
    assert stored == bytes.fromhex("C1 414C FFFF A740 7820 4142 15") * 70
    assert fixrec("read", "layout.xml", stdin=stored).ok().decode() == table


def test_leading_spaces_survive_the_trip(fixrec):
    table = fixrec.read('<text name="t" width="6"/>', b"  Y N \n").ok()
    assert fixrec("write", "layout.xml", stdin=table).ok() == b"  Y N \n"


def test_field_delimiters_and_quotes(fixrec):
    stored = fixrec.write(PAIR, "n,t\n1,a|b\n", head="""<fixed field-delimiter="|" quote="'"/>""").ok()
    assert stored == b"'  1'|'a|b '\n"
    assert fixrec("read", "layout.xml", stdin=stored).ok() == b"n,t\n1,a|b\n"
    fixrec("read", "layout.xml", stdin=b"'  1';'a|b '\n").fails(1, "field-delimiter", "offset 5", "3B")


@pytest.mark.parametrize("delimiter, end", [("lf", "\n"), ("none", "")])
def test_widths_in_characters(fixrec, delimiter, end):
    fields = '<text name="t" width="4"/><constant>é</constant><integer name="n" width="2"/>'
    table = "t,n\nZoë,1\nabcd,2\n日本語😀,3\n"
    head = f'<fixed width-unit="characters" record-delimiter="{delimiter}"/>'
    stored = fixrec.write(fields, table, head=head).ok()
    assert stored.decode() == f"Zoë é 1{end}abcdé 2{end}日本語😀é 3{end}"
    assert fixrec("read", "layout.xml", stdin=stored).ok().decode() == table
    fixrec("read", "layout.xml", stdin=f"Zoë é x{end}").fails(1, "n at offset 7")


def test_a_bad_field_shows_its_record_offset_and_hex(fixrec):
    fields = '<text name="t" width="2"/><integer name="n" storage="packed" digits="3"/>'
    result = fixrec.read(fields, b"ab\x45\x6ccd\x4a\x6c", head='<fixed record-delimiter="none"/>')
    result.fails(1, "record 2", "n at offset 6", "4A 6C")
    assert result.out == b"t,n\nab,456\n"


def test_fillers_are_shown_on_request(fixrec):
    fields = '<text name="t" width="2"/><filler width="2"/>'
    assert fixrec.read(fields, b"ab\0Z\ncd\n").ok() == b"t\nab\ncd\n"
    rows = fixrec.read(fields, b"ab\0Z\ncd\n", "--show-fillers").ok().upper().split()
    assert rows[:2] == [b"T,FILLER_1", b"AB,005A"]


def test_reading_names_the_columns_that_writing_takes(fixrec):
    fields = """<text name="initial" from="Name" width="1" overflow="truncate"/>
        <text name="full" from="Name" width="5"/>"""
    table = fixrec.read(fields, b"AAlice\n").ok()
    assert table == b"initial,Name\nA,Alice\n"
    assert fixrec("write", "layout.xml", stdin=table).ok() == b"AAlice\n"


@pytest.mark.parametrize("text", [
    'say "hi"', "a\\b", "\t\x01\x7f\x85", "é£😀", "x" * 15 + '"', "x" * 32 + "\\"])
def test_json_text_is_escaped(fixrec, text):
    stored = text.encode().ljust(40) + b"\n"
    line = fixrec.read('<text name="t" width="40" control="keep"/>', stored * 70, "--to", "jsonl").ok()
    assert [json.loads(row) for row in line.split(b"\n")[:-1]] == [{"t": text}] * 70


def test_json_numbers_are_exact_and_identifiers_are_strings(fixrec):
    fields = """<decimal name="d" width="40" scale="2"/><digits name="id" width="3"/>
        <date name="day" format="%Y%m%d"/><integer name="n" width="1" null="spaces"/>
        <float name="f" bits="32"/>"""
    stored = b"-" + b"9" * 36 + b".1000720270131 " + bytes.fromhex("7F800000") + b"\n"
    assert fixrec.read(fields, stored, "--to", "jsonl").ok() == (
        b'{"d":-' + b"9" * 36 + b'.10,"id":"007","day":"2027-01-31","n":null,"f":"Infinity"}\n')


@pytest.mark.parametrize("layout, words", [
    (f'<record length="9">{PAIR}</record>', ["add up to 7", '<filler width="2"/>']),
    (f'<record length="6">{PAIR}</record>', ["add up to 7", "length is 6"]),
    (f'<record>{PAIR}\n<text name="x" start="9" width="1"/></record>', ["xml:2", "starts at 8, not at 9"]),
    (f'<record>{PAIR}<text name="x" start="7" width="1"/></record>', ["starts at 8, not at 7"]),
    (f'<record>{PAIR}<text name="T" width="1"/></record>', ["named T too", "from="]),
    ("<record/>", ["no fields"]),
    ("<fixed/>", ["<record>"]),
    (f'<fixed record-delimiter="unix"/><record>{PAIR}</record>', ['"unix"', "crlf"]),
    (f'<fixed record-delimiter="hex:1"/><record>{PAIR}</record>', ["pairs of hex digits"]),
    (f'<fixed record-delimiter="nl"/><record>{PAIR}</record>', ["EBCDIC"]),
    (f'<fixed block-size="100"/><record>{PAIR}</record>', ["bdw"]),
    (f'<fixed encoding="ASCII" quote="«"/><record>{PAIR}</record>', ["cannot be written"]),
    (f'<fixed encoding="CP1252" byte-order-mark="true"/><record>{PAIR}</record>', ["no byte-order mark"]),
    ('<fixed record-delimiter="rdw"/><record><text name="t" width="32757"/></record>', ["allows 32756"]),
])
def test_bad_layouts(fixrec, layout, words):
    fixrec.file("bad.xml", f"<layout>{layout}</layout>")
    fixrec("check", "bad.xml").fails(2, *words)
