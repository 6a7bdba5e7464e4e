"""Where fixed-width records begin and end, written and read."""

import pytest

PAIR = '<integer name="n" width="3"/><text name="t" width="4"/>'
KEPT = '<integer name="n" width="3"/><text name="t" width="4" control="keep" trim="none"/>'
FILLED = '<integer name="n" width="3"/><text name="t" width="3"/><filler width="1"/>'
TEXT = '<text name="t" width="4"/>'
PACKED = '<integer name="n" storage="packed" digits="5"/><text name="t" width="2"/>'
TABLE = b"n,t\n1,ab\n22,\n333,xyz\n"
LINES = [b"  1ab  ", b" 22    ", b"333xyz "]
SMALL_CHUNKS = {"FIXREC_CHUNK_BYTES": "64"}


def fixed(**attributes):
    return "<fixed " + " ".join(f'{k.replace("_", "-")}="{v}"' for k, v in attributes.items()) + "/>"


@pytest.mark.parametrize("attributes, stored", [
    (dict(), "41424320 0A 44202020 0A"),
    (dict(record_delimiter="crlf"), "41424320 0D0A 44202020 0D0A"),
    (dict(record_delimiter="cr"), "41424320 0D 44202020 0D"),
    (dict(record_delimiter="none"), "41424320 44202020"),
    (dict(record_delimiter="hex:1E0A"), "41424320 1E0A 44202020 1E0A"),
    (dict(record_delimiter="crlf", final_delimiter="false"), "41424320 0D0A 44202020"),
    (dict(encoding="IBM037"), "C1C2C340 25 C4404040 25"),
    (dict(encoding="IBM037", record_delimiter="nl"), "C1C2C340 15 C4404040 15"),
    (dict(encoding="IBM1047", record_delimiter="nl"), "C1C2C340 15 C4404040 15"),
    (dict(encoding="IBM037", record_delimiter="hex:0A"), "C1C2C340 0A C4404040 0A"),
    (dict(record_delimiter="rdw"), "00080000 41424320 00080000 44202020"),
    (dict(record_delimiter="rdw-exclusive"), "00040000 41424320 00040000 44202020"),
    (dict(record_delimiter="rdw-little"), "00000800 41424320 00000800 44202020"),
    (dict(record_delimiter="rdw-little-exclusive"), "00000400 41424320 00000400 44202020"),
    (dict(record_delimiter="bdw"), "00140000 00080000 41424320 00080000 44202020"),
    (dict(record_delimiter="bdw", block_size=19), "000C0000 00080000 41424320 000C0000 00080000 44202020"),
    (dict(byte_order_mark="true"), "EFBBBF 41424320 0A 44202020 0A"),
    (dict(encoding="UTF-16BE", width_unit="characters", byte_order_mark="true"),
     "FEFF 0041004200430020 000A 0044002000200020 000A"),
])
def test_each_framing_both_ways(fixrec, attributes, stored):
    head = fixed(**attributes)
    assert fixrec.write(TEXT, "t\nABC\nD\n", head=head).ok() == bytes.fromhex(stored)
    assert fixrec.read(TEXT, bytes.fromhex(stored), head=head).ok() == b"t\nABC\nD\n"


def test_ibm_record_descriptor(fixrec):
    head = fixed(encoding="IBM037", record_delimiter="rdw")
    assert fixrec.write('<text name="t" width="3"/>', "t\nABC\n", head=head).ok().hex() == "00070000c1c2c3"


@pytest.mark.parametrize("delimiter, stored, words", [
    ("rdw", "00080000 41424344 00030000", ["record 2", "offset 8", "00 03 00 00", "under 4"]),
    ("rdw", "00080000 414243", ["record 1", "past the end"]),
    ("rdw", "00080000 41424344 0008", ["record 2", "cut off"]),
    ("rdw", "00080100 41424344", ["spanned"]),
    ("rdw", "00000400 41424344", ["rdw-little-exclusive"]),
    ("rdw", "00090000 4142434445", ["has 5 bytes, not 4"]),
    ("bdw", "00140000 00080000 41424344", ["lacks 8 bytes"]),
    ("bdw", "000B0000 00080000 41424344", ["past the end of its block"]),
    ("bdw", "00040000", ["under 8"]),
    ("none", "41414141 42424242 4343", ["record 3 has 2 of 4 bytes, at offset 8"]),
])
def test_broken_framing_is_refused(fixrec, delimiter, stored, words):
    head = fixed(record_delimiter=delimiter)
    fixrec.read(TEXT, bytes.fromhex(stored), "-o", "out.csv", head=head).fails(1, *words)
    assert not (fixrec.folder / "out.csv").exists()


def test_large_block_descriptor_is_read(fixrec):
    stored = bytes.fromhex("8000000C 00080000 41424344")
    assert fixrec.read(TEXT, stored, head=fixed(record_delimiter="bdw")).ok() == b"t\nABCD\n"


@pytest.mark.parametrize("attributes", [
    dict(record_delimiter="bdw", block_size=100), dict(final_delimiter="false"), dict(record_delimiter="rdw"),
    dict(record_delimiter="none"), dict(record_delimiter="crlf")])
def test_threads_and_chunks_change_nothing(fixrec, attributes):
    table = "n,t\n" + "".join(f"{i % 1000},{'x' * (i % 5)}\n" for i in range(3000))
    whole = fixrec.write(PAIR, table, "--threads", 1, head=fixed(**attributes)).ok()
    assert fixrec("write", "layout.xml", "in.csv", "--threads", 3, env=SMALL_CHUNKS).ok() == whole
    assert fixrec("read", "layout.xml", "--threads", 3, stdin=whole, env=SMALL_CHUNKS).ok().decode() == table


@pytest.mark.parametrize("stored, table", [
    ("01250C 4142 0A 00001C 2020 0A", b"n,t\n1250,AB\n1,\n"),
    ("00000A 4142 0A 00010D 4142 0A", b"n,t\n0,AB\n-10,AB\n"),
    ("00000A 41 0A 00010D 0A 00010D 4142", b"n,t\n0,A\n-10,\n-10,AB\n"),
])
def test_binary_bytes_are_never_line_ends(fixrec, stored, table):
    assert fixrec.read(PACKED, bytes.fromhex(stored)).ok() == table


def test_packed_1250_in_ebcdic_lines(fixrec):
    stored = fixrec.write(PACKED, "n,t\n1250,A\n", head=fixed(encoding="IBM037")).ok()
    assert stored == bytes.fromhex("01250C C140 25")
    assert fixrec("read", "layout.xml", stdin=stored * 2).ok() == b"n,t\n1250,A\n1250,A\n"


def test_kept_line_breaks_and_fillers_are_cut_by_length(fixrec):
    assert fixrec.read(KEPT, b"  1a\nb \n  2\r\n\n\r\n").ok() == b'n,t\n1,"a\nb"\n2,"\r\n\n\r"\n'
    assert fixrec.read(FILLED, b"  1abc\n\n  2def \n").ok() == b"n,t\n1,abc\n2,def\n"


SAVED = {
    "crlf": b"\r\n".join(LINES) + b"\r\n",
    "lf": b"\n".join(LINES) + b"\n",
    "cr": b"\r".join(LINES) + b"\r",
    "mixed": LINES[0] + b"\r\n" + LINES[1] + b"\n" + LINES[2] + b"\r\n",
    "no last line end": b"\n".join(LINES),
    "byte-order mark": b"\xef\xbb\xbf" + b"\r\n".join(LINES) + b"\r\n",
    "dos end mark": b"\r\n".join(LINES) + b"\r\n\x1a",
    "dos end mark alone": b"\r\n".join(LINES) + b"\x1a",
    "blank lines": LINES[0] + b"\n\n" + b"\n".join(LINES[1:]) + b"\n\r\n\n",
    "stripped": b"  1ab\n 22\n333xyz\n",
    "stripped crlf": b"  1ab\r\n 22\r\n333xyz\r\n",
    "stripped and unended": b"  1ab\r\n 22\r\n333xyz",
}


@pytest.mark.parametrize("fields", [PAIR, KEPT, FILLED])
@pytest.mark.parametrize("delimiter", ["lf", "crlf", "cr"])
@pytest.mark.parametrize("habit", SAVED)
def test_files_as_people_save_them(fixrec, fields, delimiter, habit):
    assert fixrec.read(fields, SAVED[habit], head=fixed(record_delimiter=delimiter)).ok() == TABLE


@pytest.mark.parametrize("fields", [PAIR, KEPT, '<integer name="n" width="3"/><filler width="4"/>'])
def test_two_stripped_lines_are_not_taken_for_one_record(fixrec, fields):
    lines = fixrec.read(fields, b"  1\n  2\n" + (b"  3\n" if fields == KEPT else b"  3\n  4\n")).ok().split()
    assert [line.rstrip(b",") for line in lines[1:4]] == [b"1", b"2", b"3"]


def test_an_empty_line_is_a_record_only_among_stripped_lines(fixrec):
    assert fixrec.read(TEXT, b"A\n\nB\n\n").ok() == b't\nA\n""\nB\n""\n'
    assert fixrec.read(TEXT, b"A   \n\nB   \n\n").ok() == b"t\nA\nB\n"
    assert fixrec.read(TEXT, b"AAAA\n\n").ok() == b"t\nAAAA\n"


@pytest.mark.parametrize("last, stored", [
    ('<integer name="n" width="4"/>', b"ab 12\n"),
    ('<integer name="n" width="4" pad="0"/>', b"ab001\n"),
    ('<integer name="n" width="4" null="spaces"/>', b"ab  1\n"),
    ('<integer name="n" width="4"/>', b"ab\n"),
    ('<digits name="n" width="4"/>', b"ab123\n"),
    ('<text name="n" width="4" justify="right"/>', b"ab  x\n"),
    ('<date name="n" format="%Y%m%d"/>', b"ab2027011\n"),
    ('<integer name="n" storage="binary" width="2"/>', b"ab\n"),
])
def test_a_short_line_never_pads_out_a_value(fixrec, last, stored):
    fixrec.read('<text name="t" width="2"/>' + last, stored).fails(1)


def test_a_short_line_may_lack_nulls_and_padding(fixrec):
    fields = '<integer name="a" printf="%-4d"/><integer name="b" width="3" null="spaces"/><filler width="2"/>'
    assert fixrec.read(fields, b"42\n7     1\n").ok() == b"a,b\n42,\n7,1\n"


def test_a_line_that_lost_or_gained_a_character_is_refused(fixrec):
    fields = '<text name="a" width="3"/><text name="b" width="4"/>'
    fixrec.read(fields, b"abcde  \nacde  \n").fails(1, "not stripped")
    fixrec.read(fields, b"abcde  \nabbcde  \n").fails(1, "record 2 has 8 bytes, not 7")
    fixrec.read(fields, "Zoëde  \n").fails(1, "width-unit")


def test_a_cut_off_file_is_not_taken_for_a_stripped_one(fixrec):
    fixrec.read(PAIR, b"  1ab  \n  2xy").fails(1, "record 2 has 5 of 7 bytes", "cut off")


def test_line_ends_that_the_layout_does_not_expect(fixrec):
    none = fixed(record_delimiter="none")
    assert fixrec.read(PAIR, SAVED["crlf"], head=none).ok() == TABLE
    assert fixrec.read(PAIR, b"".join(LINES) + b"\n", head=none).ok() == TABLE
    fixrec.read(KEPT, SAVED["lf"], head=none).fails(1, "--record-delimiter lf")
    fixrec.read(PAIR, b"".join(LINES)).fails(1, "--record-delimiter none")
    fixrec.read(PAIR, b"".join(LINES) * 9000).fails(1, "--record-delimiter", "none")
    assert fixrec.read(PAIR, b"".join(LINES), "--record-delimiter", "none").ok() == TABLE


def test_byte_order_mark_of_another_encoding(fixrec):
    fixrec.read(TEXT, "ABCD\n".encode("utf-16")).fails(1, "UTF-16LE", "--encoding")
    marked = "ABCD\n".encode("utf-8-sig")
    fixrec.read(TEXT, marked, head=fixed(encoding="CP1252")).fails(1, "--encoding UTF-8")
    assert fixrec.read(TEXT, marked, head=fixed(encoding="ASCII")).ok() == b"t\nABCD\n"


def test_half_of_a_wide_character_is_no_line_end(fixrec):
    text = "\u0a41\u4e00"  # 41 0A 00 4E
    stored = fixrec.write(TEXT, f"t\n{text}\n", head=fixed(encoding="UTF-16LE")).ok()
    assert stored == f"{text}\n".encode("utf-16-le")
    assert fixrec("read", "layout.xml", stdin=stored).ok().decode() == f"t\n{text}\n"


def test_an_empty_file_has_no_records(fixrec):
    assert fixrec.read(PAIR, b"").ok() == b"n,t\n"


@pytest.mark.parametrize("delimiter", ["lf", "none", "rdw", "bdw"])
def test_rejected_records_can_be_mended_and_read(fixrec, delimiter):
    stored = fixrec.write(PAIR, TABLE, head=fixed(record_delimiter=delimiter)).ok()
    result = fixrec("read", "layout.xml", "--rejects", "bad.dat", stdin=stored.replace(b"22", b"2x"))
    assert (result.status, result.out) == (4, b"n,t\n1,ab\n333,xyz\n")
    mended = (fixrec.folder / "bad.dat").read_bytes().replace(b"2x", b"22")
    assert fixrec("read", "layout.xml", stdin=mended).ok() == b"n,t\n22,\n"


@pytest.mark.parametrize("attributes, before, after", [
    (dict(), b"AAAA\n", b"AAAA\nB   \n"),
    (dict(), b"AAAA", b"AAAA\nB   \n"),
    (dict(), b"A\n", b"A\nB   \n"),
    (dict(), b"", b"B   \n"),
    (dict(final_delimiter="false"), b"AAAA", b"AAAA\nB   "),
    (dict(final_delimiter="false"), b"AAAA\n", b"AAAA\nB   "),
    (dict(byte_order_mark="true"), b"\xef\xbb\xbfAAAA\n", b"\xef\xbb\xbfAAAA\nB   \n"),
    (dict(record_delimiter="none"), b"AAAA", b"AAAAB   "),
    (dict(record_delimiter="rdw"), b"\0\x08\0\0AAAA", b"\0\x08\0\0AAAA\0\x08\0\0B   "),
    (dict(), b"AAAA\nAA", None),
    (dict(), b"AA", None),
    (dict(), b"AAAAA\n", None),
    (dict(), b"AAAA\r\n", None),
    (dict(), b"AAAA\n\x1a", None),
    (dict(record_delimiter="none"), b"AAAAAA", None),
    (dict(record_delimiter="none"), b"AAAA\n", None),
    (dict(record_delimiter="rdw"), b"\0\x08\0\0AA", None),
])
def test_append(fixrec, attributes, before, after):
    path = fixrec.file("out.dat", before)
    result = fixrec.write(TEXT, "t\nB\n", "--append", "-o", "out.dat", head=fixed(**attributes))
    assert (result.status, path.read_bytes()) == ((1, before) if after is None else (0, after)), result.err
