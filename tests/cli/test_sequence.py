"""SequenceFiles, against a second implementation of the format. tests/peers has Hadoop itself."""

import bz2
import gzip
import random
import struct
import zlib

import pytest

IO = "org.apache.hadoop.io."
SYNC = bytes(range(100, 116))
MARKER = b"\xff" * 4 + SYNC
CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"]
EXPAND = {"DefaultCodec": zlib.decompress, "GzipCodec": gzip.decompress, "BZip2Codec": bz2.decompress}


def vint(number):
    size = (number.bit_length() + 7) // 8
    return bytes([number]) if number < 128 else bytes([0x90 - size]) + number.to_bytes(size, "big")


def text(value):
    value = value.encode() if isinstance(value, str) else value
    return vint(len(value)) + value


def long(number):
    return struct.pack(">q", number)


def header(key="LongWritable", value="Text", mode=b"\0\0", codec=""):
    named = text(f"{IO}compress.{codec}") if codec else b""
    return b"SEQ\6" + text(IO + key) + text(IO + value) + mode + named + bytes(4) + SYNC


def record(key, value):
    return struct.pack(">ii", len(key) + len(value), len(key)) + key + value


def lines_file(lines, first=1):
    return header() + b"".join(record(long(first + i), text(line)) for i, line in enumerate(lines))


class Parsed:
    def __init__(self, data):
        self.data, self.at = data, 4
        assert data[:4] == b"SEQ\6"
        self.classes = [self.text().decode().removeprefix(IO) for _ in range(2)]
        compressed, in_blocks = self.take(2)
        self.expand = EXPAND[self.text().decode().rpartition(".")[2]] if compressed else bytes
        self.metadata = {self.text().decode(): self.text().decode() for _ in range(self.int())}
        self.marker, self.records, self.markers = b"\xff" * 4 + self.take(16), [], []
        while self.at < len(data):
            if data.startswith(self.marker, self.at):
                self.markers.append(self.at)
                self.at += 20
            self.records += self.block() if in_blocks else [self.record()]

    def take(self, count):
        self.at += count
        assert self.at <= len(self.data)
        return self.data[self.at - count:self.at]

    def int(self):
        return int.from_bytes(self.take(4), "big")

    def vint(self):
        lead = self.take(1)[0]
        return lead if lead < 128 else int.from_bytes(self.take(0x90 - lead), "big")

    def text(self):
        return self.take(self.vint())

    def record(self):
        length, key_length = self.int(), self.int()
        return self.take(key_length), self.expand(self.take(length - key_length))

    def block(self):
        count, parts = self.vint(), [Parsed.__new__(Parsed) for _ in range(4)]
        for part in parts:
            part.data, part.at = self.expand(self.text()), 0
        return [(parts[1].take(parts[0].vint()), parts[3].take(parts[2].vint())) for _ in range(count)]


TYPED = """<integer name="id" bits="32"/><integer name="big" bits="64"/><float name="f" bits="32"/>
    <float name="d" bits="64"/><decimal name="amount" scale="2" decimal-separator=","/>
    <date name="day" format="%d.%m.%Y"/><bytes name="raw"/><text name="name" trim="both"/>"""
EXTRACT = (b"id,big,f,d,amount,day,raw,name\n"
           b'-2,-9223372036854775808,0.1,1.5,-0.50,2027-01-31,00FF,"h\xc3\xa9, ""x""\n' + b"y" * 200 + b'"\n'
           b"7,,,,,,,\n")
TWO = '<integer name="n"/><text name="t"/>'


def numbered(count):
    return ("n,t\n" + "".join(f"{i},row {i * i} of {'x' * (i % 150)}.\n" for i in range(count))).encode()


def test_by_default_keys_count_and_values_are_joined(fixrec):
    parsed = Parsed(fixrec.write(TWO, 'n,t\n5,"a,b"\n,\u00e9\n', head="<sequence/>").ok())
    assert parsed.classes == ["LongWritable", "Text"]
    assert parsed.records == [(long(1), text('5,"a,b"')), (long(2), text(",\u00e9"))]
    assert list(parsed.metadata) == sorted(parsed.metadata)
    assert [parsed.metadata[f"fixrec.field.1.{name}"] for name in ("name", "type")] == ["n", "integer"]


@pytest.mark.parametrize("field, value, writable, stored", [
    ('integer bits="32"', "-2", "IntWritable", "fffffffe"),
    ("integer", "1", "LongWritable", "0000000000000001"),
    ('float bits="32"', "1.5", "FloatWritable", "3fc00000"),
    ('float bits="64"', "NaN", "DoubleWritable", "7ff8000000000000"),
    ('text trim="both"', " hé ", "Text", "0368c3a9"),
    ('decimal scale="1"', "2", "Text", "03322e30"),
    ("bytes", "0102", "BytesWritable", "000000020102"),
])
def test_a_field_keeps_its_type_as_key_or_value(fixrec, field, value, writable, stored):
    fields = f'<{field} name="k"/><{field} name="v"/>'
    head = '<sequence key="first" value="field"/>'
    parsed = Parsed(fixrec.write(fields, f"k,v\n{value},{value}\n", head=head).ok())
    assert parsed.classes == [writable] * 2
    assert parsed.records == [(bytes.fromhex(stored),) * 2]


@pytest.mark.parametrize("field, value, words", [
    ('integer bits="32"', "2147483648", "32 bits"),
    ("integer", "9223372036854775808", "64 bits"),
    ('float bits="32"', "1e39", "1e39"),
    ("text", "", "key cannot be null"),
])
def test_a_key_that_does_not_fit_is_refused(fixrec, field, value, words):
    fields = f'<text name="v"/><{field} name="k"/>'
    fixrec.write(fields, f"k,v\n{value},x\n", head='<sequence key="k"/>').fails(1, "in.csv:2: k:", words)


def test_a_map_has_typed_entries(fixrec):
    fields = '<integer name="a" bits="32"/><float name="b"/>'
    parsed = Parsed(fixrec.write(fields, "a,b\n1,1.5\n2,\n", head='<sequence key="none" value="map"/>').ok())
    start = b"\1\1\0\x23" + IO.encode() + b"DoubleWritable\0\0\0\2\x8c\1a\x85"
    assert parsed.records == [(b"", start + b"\0\0\0\1\x8c\1b\1\x3f\xf8" + bytes(6)),
                              (b"", start + b"\0\0\0\2\x8c\1b\x89")]


@pytest.mark.parametrize("attributes", [
    "", 'key="id"', 'key="first" value="map"', 'value="map" compression="record"',
    'key="none" separator="tab" quote="none" escape="\\" null-text="\\N"', 'separator="||" quote="\'"',
])
def test_round_trip_and_inferred_layout(fixrec, attributes):
    data = fixrec.write(TYPED, EXTRACT, head=f"<sequence {attributes}/>").ok()
    fixrec.file("data.seq", data)
    assert fixrec("read", "layout.xml", "data.seq").ok() == EXTRACT
    fixrec.file("again.xml", fixrec("infer", "data.seq").ok())
    assert fixrec("write", "again.xml", "in.csv").ok() == data
    fixrec.file("any.xml", "<layout><sequence/></layout>")
    assert fixrec("read", "any.xml", "data.seq").ok() == EXTRACT
    fixrec.file("fixed.xml", fixrec("infer", "data.seq", "--to", "fixed").ok())
    assert b"width=" in (fixrec.folder / "fixed.xml").read_bytes()
    fixrec("check", "fixed.xml").ok()


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("compression, count", [("record", 100), ("block", 6000)])
def test_every_codec_written_appended_to_and_read(fixrec, compression, count, codec):
    head = f'<sequence compression="{compression}" codec="{codec}"/>'
    extract = numbered(count)
    for _ in range(2):
        fixrec.write(TWO, extract, "-o", "out.seq", "--append", head=head).ok()
    assert fixrec("read", "layout.xml", "out.seq").ok() == extract + extract.partition(b"\n")[2]
    if codec in CODECS[:3]:
        lines = extract.splitlines()[1:] * 2
        expected = [(long(i + 1), text(line)) for i, line in enumerate(lines)]
        assert Parsed((fixrec.folder / "out.seq").read_bytes()).records == expected


@pytest.mark.parametrize("compression", ["record", "block"])
def test_values_around_the_size_of_a_snappy_piece(fixrec, compression):
    chance = random.Random(7)
    sizes = [*range(1, 300), 65531, 65532, 65533, 200_000]
    values = [(chance.randbytes(chance.choice([1, 3, 70, 5000])) * size)[:size] for size in sizes]
    values += [bytes(chance.choices(b"ab", k=size)) for size in sizes]
    extract = ("b\n" + "".join(value.hex().upper() + "\n" for value in values)).encode()
    head = f'<sequence value="field" compression="{compression}" codec="snappy"/>'
    data = fixrec.write('<bytes name="b"/>', extract, head=head).ok()
    assert len(data) < sum(map(len, values)) / 2
    assert fixrec("read", "layout.xml", stdin=data).ok() == extract


@pytest.mark.parametrize("value", ["text", "map"])
def test_columns_that_pass_through_get_a_name_each(fixrec, value):
    layout = fixrec.file("through.xml", f'<layout><sequence value="{value}"/></layout>')
    data = fixrec("write", layout, stdin=',"<a> & ""b""\nd",c\n1,2,3\n').ok()
    assert fixrec("read", layout, stdin=data).ok() == b'column_1,"<a> & ""b""\nd",c\n1,2,3\n'
    fixrec("write", layout, stdin="a,b,A\n1,2,3\n").fails(1, "stdin:1", '"A" twice')


STORED = """<decimal name="m" scale="2" point="implied"/><date name="d" format="%d%m%y"/>
    <integer name="a"/><integer name="b"/>"""


@pytest.mark.parametrize("value", ["text", "map"])
@pytest.mark.parametrize("old, new, field", [
    ('scale="2"', 'scale="1"', "m"), (' point="implied"', "", "m"), ("%d%m", "%m%d", "d"),
    ('%y"', '%y" first-year="1900"', "d"), ('name="b"', 'name="b" decimal-separator=","', "b"),
])
def test_a_layout_that_contradicts_the_metadata_is_refused(fixrec, value, old, new, field):
    head = f'<sequence value="{value}"/>'
    data = fixrec.write(STORED, "m,d,a,b\n3.25,2027-01-02,1,2\n", head=head).ok()
    fixrec.read(STORED.replace(old, new), data, head=head).fails(1, f'"{field}" is stored', "fixrec infer")


def test_fields_may_be_renamed_or_read_as_text_but_not_swapped(fixrec):
    head, swapped = "<sequence/>", '<text name="b"/><text name="a"/>'
    fields = '<date name="a" format="%y%j"/><integer name="b"/>'
    data = fixrec.write(fields, "a,b\n2027-01-02,1\n", head=head).ok()
    assert fixrec.read('<text name="a"/><integer name="c"/>', data, head=head).ok() == b"a,c\n27002,1\n"
    fixrec.read(swapped, data, head=head).fails(1, '"b" is stored')


def test_markers_are_spread_alike_whatever_the_chunks(fixrec):
    data = fixrec.write(TWO, numbered(20000), head="<sequence/>").ok()
    places = [0, *Parsed(data).markers, len(data)]
    assert len(places) > 10 and max(b - a for a, b in zip(places, places[1:])) < 300_000
    again = fixrec("write", "layout.xml", "in.csv", "--threads", 3, env={"FIXREC_CHUNK_BYTES": "999"})
    assert again.ok() == data


def test_keys_go_on_through_parts_and_from_anothers_last(fixrec):
    fixrec.write(TWO, numbered(3), "-o", "out.seq", "--split-every", 2, head="<sequence/>").ok()
    fixrec.file("other.seq", lines_file(["1,a"], first=41))
    for name, keys in ("out1.seq", [3, 4]), ("other.seq", [41, 42]):
        fixrec.write(TWO, numbered(1), "-o", name, "--append", head="<sequence/>").ok()
        parsed = Parsed((fixrec.folder / name).read_bytes())
        assert [key for key, _ in parsed.records] == list(map(long, keys))


@pytest.mark.parametrize("fields, head, cut, words", [
    (TWO, '<sequence key="t"/>', None, "the layout writes Text keys"),
    (TWO, '<sequence compression="block"/>', None, "uncompressed"),
    (TWO + '<text name="again" from="t"/>', "<sequence/>", None, "other fields"),
    (TWO, "<sequence/>", -1, "cut short"),
])
def test_append_refuses_a_file_that_differs(fixrec, fields, head, cut, words):
    data = fixrec.write(TWO, numbered(3), head="<sequence/>").ok()[:cut]
    out = fixrec.file("out.seq", data)
    fixrec.write(fields, numbered(1), "-o", out, "--append", head=head).fails(1, words)
    assert out.read_bytes() == data


@pytest.mark.parametrize("attributes", ["", 'compression="record"', 'compression="block" codec="lz4"'])
def test_a_file_cut_anywhere_inside_is_an_error(fixrec, attributes):
    start = len(fixrec.write(TWO, numbered(0), head=f"<sequence {attributes}/>").ok())
    data = fixrec.write(TWO, numbered(1), head=f"<sequence {attributes}/>").ok()
    assert fixrec("read", "layout.xml", stdin=data[:start]).ok() == b"n,t\n"
    for length in [4, 40, start - 1, *range(start + 1, len(data), 3)]:
        fixrec("check", "layout.xml", "-", stdin=data[:length]).fails(1, "cut short")


def block(count, *parts):
    return MARKER + vint(count) + b"".join(map(text, parts))


IN_BLOCKS = header(mode=b"\1\1", codec="DefaultCodec")
PARTS = [zlib.compress(part) for part in (b"\x08", long(1), b"\x04", text("1,a"))]
DAMAGED = {
    "not a SequenceFile": b"n,t\n1,a\n",
    "version 4": b"SEQ\4" + header()[4:],
    "only Java can read": header(value="ArrayWritable"),
    "fixrec has only these": header(mode=b"\1\0", codec="LzoCodec"),
    "header is cut short or damaged": header()[:-20] + b"\x7f\xff\xff\xff" + SYNC,
    "past the limit": header() + b"\x7f\xff\xff\xff" + bytes(30),
    "key is longer": header() + struct.pack(">ii", 4, 8) + bytes(4),
    "record 2, at offset 106: its sync marker": lines_file(["1,a"]) + MARKER[:-1] + b"?",
    "not a whole Text": header() + record(long(1), b"\x09a"),
    "not UTF-8": lines_file([b"1,\xff"]),
    "has 3 fields": lines_file(["1,a,b"]),
    'quote="none"': lines_file(['1,"a']),
    "record 2: the key is not one more": lines_file(["1,a"]) + record(long(3), text("1,a")),
    "key= does not read": header(key="Text"),
    "value= does not read": header(value="IntWritable"),
    "marker is missing": IN_BLOCKS + block(1, *PARTS)[20:],
    "do not match their lengths": IN_BLOCKS + block(2, *PARTS),
    "bytes are damaged": IN_BLOCKS + block(1, *PARTS[:3], PARTS[3][:-1] + b"?"),
    "hold more than the limit":
        header(mode=b"\1\0", codec="SnappyCodec") + record(long(1), b"\x7f\xff\xff\xff"),
}


@pytest.mark.parametrize("words", DAMAGED)
def test_damage_is_named(fixrec, words):
    fixrec.read(TWO, DAMAGED[words], head="<sequence/>").fails(1, words)


def test_rejected_records_make_a_file_that_can_be_read(fixrec):
    texts = '<text name="n"/><text name="t"/>'
    data = fixrec.write(texts, "n,t\nx,a\n2,b\ny,c\n", head='<sequence compression="block"/>').ok()
    result = fixrec.read(TWO, data, "--rejects", "bad.seq", head="<sequence/>")
    assert (result.status, result.out) == (4, b"n,t\n2,b\n")
    assert fixrec("read", fixrec.layout(texts, "<sequence/>"), "bad.seq").ok() == b"n,t\nx,a\ny,c\n"


def map_of(*entries):
    pairs = b"".join(b"\x8c" + text(name) + value for name, value in entries)
    return b"\0" + struct.pack(">i", len(entries)) + pairs


@pytest.mark.parametrize("data, words, table", [
    (lines_file(["1|a, b|2.50", "2|c|10.25"]), ['separator="|"', '<decimal name="column_3"'],
     "column_1,column_2,column_3\n1,\"a, b\",2.50\n2,c,10.25\n"),
    (lines_file(["'a';'b;'"], first=0), ['key="key"', 'quote="\'"'], "key,column_1,column_2\n0,a,b;\n"),
    (lines_file(["a,b", "c"]), ['value="field"'], 'value\n"a,b"\nc\n'),
    (header("Text", "VIntWritable") + record(text("007"), b"\x87\x70"), ['<text name="key"', 'bits="32"'],
     "key,value\n007,-113\n"),
    (header("NullWritable", "MapWritable") + record(b"", map_of(("b", b"\x82\1"), ("a", b"\x89")))
     + record(b"", map_of(("a", b"\x86" + long(-5)))), ['value="map"', '<integer name="a" bits="64"'],
     "b,a\ntrue,\n,-5\n"),
], ids=range(5))
def test_a_layout_is_inferred_from_records(fixrec, data, words, table):
    fixrec.file("data.seq", data)
    layout = fixrec("infer", "data.seq").ok().decode()
    assert [word for word in words if word not in layout] == []
    assert fixrec("read", fixrec.file("found.xml", layout), "data.seq").ok().decode() == table


def test_a_separator_is_never_guessed_between_two(fixrec):
    fixrec.file("data.seq", lines_file(["a,b;c"] * 50 + ["odd"]))
    fixrec("infer", "data.seq", "--sample", 50).fails(1, "--separator")
    assert b'separator=";"' in fixrec("infer", "data.seq", "--sample", 50, "--separator", ";").ok()


@pytest.mark.parametrize("head, words", [
    ('<sequence key="m"/>', "choose from auto, first, none, n, t"),
    ('<sequence value="field"/>', "only one field"),
    ('<sequence codec="lz4"/>', "needs compression"),
])
def test_bad_layouts(fixrec, head, words):
    fixrec("check", fixrec.layout(TWO, head)).fails(2, words)
    fixrec.file("any.xml", f"<layout>{head}</layout>")
    fixrec("write", "any.xml", "-o", "out", stdin=numbered(2)).fails(2, words)
