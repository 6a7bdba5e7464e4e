"""The stored forms of mainframe files: zoned, packed, binary, floats, raw bytes and pictures."""

import random
import struct
import subprocess

import pytest

ASCII = '<fixed encoding="ASCII" record-delimiter="none"/>'
EBCDIC = '<fixed encoding="IBM037" record-delimiter="none"/>'
# One row alone takes the general way when written; a whole column takes its shortcut.
COPIES = (1, 70)


def field(settings):
    element, _, attributes = settings.partition(" ")
    return f'<{element} name="n" {attributes}/>'


def values_read(fixrec, settings, stored, head=EBCDIC):
    return fixrec.read(field(settings), stored, head=head).ok().decode().split("\n")[1:-1]


def assert_both_ways(fixrec, settings, pairs, head=EBCDIC):
    values = list(pairs) * (1 + 70 // len(pairs))
    stored = b"".join(pairs[value] for value in values)
    assert fixrec.write(field(settings), "\n".join(["n", *values]), head=head).ok() == stored
    assert values_read(fixrec, settings, stored, head) == values


@pytest.mark.parametrize("settings, pairs", [
    ('integer storage="packed" digits="4"', {"1234": "01234C", "-5": "00005D", "0": "00000C"}),
    ('integer storage="packed" width="2" sign="none"', {"999": "999F"}),
    ('decimal storage="packed" digits="3" scale="5"', {"0.00314": "314C"}),
    ('integer storage="packed" picture="S999PP"', {"-31400": "314D"}),
    ('decimal storage="packed" digits="38" scale="10"',
     {"-1234567890123456789012345678.9012345678": "012345678901234567890123456789012345678D"}),
    ('integer picture="S9(4)"', {"120": "F0F1F2C0", "-123": "F0F1F2D3"}),
    ('decimal picture="S9V9" sign="leading-overpunch"', {"-1.2": "D1F2"}),
    ('decimal picture="S9V9" sign="trailing"', {"-1.2": "F1F260", "0.0": "F0F04E"}),
    ('decimal picture="PP99"', {"0.0012": "F1F2"}),
    ('integer picture="99PP"', {"1200": "F1F2"}),
    ('integer storage="binary" width="1"', {"-128": "80", "127": "7F"}),
    ('integer storage="binary" width="3" sign="none" byte-order="little"', {"16777214": "FEFFFF"}),
    ('decimal storage="binary" picture="S9(5)V99"', {"-0.02": "FFFFFFFE"}),
    ('integer storage="binary" width="16"', {str(-2**127): "80" + "00" * 15}),
    ('integer storage="binary" width="16" sign="none"', {str(2**128 - 1): "FF" * 16}),
    ('float bits="32" float-format="ibm"', {"-118.625": "C276A000", "0": "00000000", "0.1": "4019999A"}),
    ('float bits="64" float-format="ibm"', {"0.9": "40E6666666666666", "1": "4110000000000000"}),
    ('float bits="32"', {"0.1": "3DCCCCCD", "-0": "80000000", "1e-45": "00000001", "NaN": "7FC00000",
                         "-Infinity": "FF800000", "3.4028235e+38": "7F7FFFFF"}),
    ('float bits="64" byte-order="little"', {"1e+21": "50EFE2D6E41A4B44", "0.000001": "8DEDB5A0F7C6B03E"}),
    ('bytes width="3"', {"00A5FF": "00A5FF"}),
])
def test_stored_bytes(fixrec, settings, pairs):
    assert_both_ways(fixrec, settings, {value: bytes.fromhex(stored) for value, stored in pairs.items()})


@pytest.mark.parametrize("width", range(1, 17))
def test_binary_agrees_with_python(fixrec, width):
    chance = random.Random(width)
    top = 1 << 8 * width - 1
    values = [-top, top - 1, 0, -1]
    values += [chance.randrange(-top, top) >> chance.randrange(8 * width) for _ in range(99)]
    order = ("big", "little")[width % 2]
    settings = f'integer storage="binary" width="{width}" byte-order="{order}"'
    pairs = {str(value): value.to_bytes(width, order, signed=True) for value in values}
    assert_both_ways(fixrec, settings, pairs)
    fixrec.write(field(settings), f"n\n{top}\n", head=EBCDIC).fails(1, f"{-top} to {top - 1}")


def test_floats_agree_with_python(fixrec):
    chance = random.Random(1)
    values = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-25, 25) for _ in range(3000)]
    stored = struct.pack(f">{len(values)}d", *values)
    extract = "\n".join(["n", *map(repr, values)])
    assert fixrec.write(field('float bits="64"'), extract, head=EBCDIC).ok() == stored
    assert list(map(float, values_read(fixrec, 'float bits="64"', stored))) == values


@pytest.mark.parametrize("picture, pairs", [
    ("$ZZ,ZZ9.99CR", {"-1234.50": "$ 1,234.50CR", "0.05": "$     0.05  "}),
    ("$$$,$$9.99DB", {"-234.50": "   $234.50DB", "12345.00": "$12,345.00  "}),
    ("**,***.**", {"0.00": "******.**", "0.07": "******.07", "123.00": "***123.00"}),
    ("ZZZ.ZZ", {"0.00": "      ", "0.01": "   .01"}),
    ("+(4)9", {"0": "   +0", "-1234": "-1234"}),
    ("-,---.99", {"-123.00": " -123.00", "0.50": "     .50", "-0.50": "    -.50"}),
    ("999-", {"7": "007 ", "-7": "007-"}),
    ("99/99B90", {"12345": "12/34 50"}),
    ("ZZVZZ+", {"-0.05": "  05-"}),
    ("zz9pp", {"1200": " 12"}),
])
@pytest.mark.parametrize("head, codec", [(ASCII, "ascii"), (EBCDIC, "cp037")])
def test_edited_pictures(fixrec, picture, pairs, head, codec):
    stored = {value: text.encode(codec) for value, text in pairs.items()}
    assert_both_ways(fixrec, f'decimal picture="{picture}"', stored, head)


@pytest.mark.parametrize("settings, pairs", [
    ('integer width="4" sign="overpunch"',
     {"120": b"012{", "-120": b"012}", "123": b"012C", "-123": b"012L"}),
    ('integer width="4" sign="overpunch" overpunch="gnucobol"', {"120": b"0120", "-123": b"012s"}),
    ('decimal width="7" scale="2" point="implied" sign="overpunch"', {"-7.25": b"000072N"}),
    ('decimal width="7" scale="2" sign="overpunch"', {"-7.25": b"0007.2N"}),
    ('decimal picture="Z.ZZ9,99" decimal-separator=","', {"1234.50": b"1.234,50"}),
    ('decimal picture="$Z9.99" blank-when-zero="true"', {"0.00": b"      ", "1.00": b"$ 1.00"}),
    ('decimal picture="99V9" blank-when-zero="true"', {"0.0": b"   ", "1.0": b"010"}),
])
def test_signs_and_blanks_in_ascii(fixrec, settings, pairs):
    assert_both_ways(fixrec, settings, pairs, ASCII)


def test_zones_ignore_the_code_page(fixrec):
    head = '<fixed encoding="IBM273" record-delimiter="none"/>'
    assert_both_ways(fixrec, 'integer picture="S99"', {"0": b"\xF0\xC0", "-10": b"\xF1\xD0"}, head)


@pytest.mark.parametrize("storage, stored", [("packed", "000C"), ("text", "F0F0C0")])
def test_zero_has_a_plus_sign(fixrec, storage, stored):
    settings = f'decimal picture="S9V99" storage="{storage}" round="half-up"'
    assert fixrec.write(field(settings), "n\n-0.004\n-0.00\n", head=EBCDIC).ok() == bytes.fromhex(stored * 2)


@pytest.mark.parametrize("settings, stored, values", [
    ('integer storage="packed" digits="3"', "456C 456F 456D 456B 456A 456E 000D",
     ["456", "456", "-456", "-456", "456", "456", "0"]),
    ('integer storage="packed" digits="3" null="spaces"', "4040 001C", ['""', "1"]),
    ('integer picture="S99"', "F1F2 F1A2 F1B2 F0D0", ["12", "12", "-12", "0"]),
    ('integer picture="ZZ9-"', "F0F0F740 4040F74E", ["7", "7"]),
    ('float bits="32" float-format="ibm"', "42010000 45000000", ["1", "0"]),
])
def test_other_writers_spellings(fixrec, settings, stored, values):
    assert values_read(fixrec, settings, bytes.fromhex(stored)) == values


@pytest.mark.parametrize("copies", COPIES)
@pytest.mark.parametrize("settings, stored, rule", [
    ('integer storage="packed" digits="3"', "45 67", "must be a sign"),
    ('integer storage="packed" digits="3"', "4A 6C", "0 to 9"),
    ('integer storage="packed" digits="3"', "40 40", "null="),
    ('integer storage="packed" digits="2"', "12 3C", "3 digits"),
    ('integer storage="packed" digits="3" sign="none"', "12 3D", "no sign"),
    ('integer storage="packed" digits="3"', "00 00", 'null="low-values"'),
    ('integer picture="S99"', "FF FF", 'null="high-values"'),
    ('integer picture="S99"', "40 40", 'null="spaces"'),
    ('integer picture="99"', "00 00", 'null="low-values"'),
    ('integer picture="99"', "F1 D2", "overpunched sign"),
    ('integer picture="S99"', "40 C1", "not zoned"),
    ('integer picture="S99"', "F1 41", "signed byte"),
    ('integer picture="S9(4)" storage="binary"', "27 10", "--binary-range"),
    ('integer picture="ZZ9"', "F1 40 F2", "ZZ9"),
    ('decimal picture="9.99"', "F1 F2 F3 F4", "9.99"),
    ('integer picture="ZZ9"', "40 40 40", "is blank"),
])
def test_bad_bytes_are_shown_in_hex(fixrec, settings, stored, rule, copies):
    fixrec.read(field(settings), bytes.fromhex(stored) * copies, head=EBCDIC).fails(1, stored, rule)


def test_digits_in_the_other_encoding_are_named(fixrec):
    fixrec.read(field('integer picture="99"'), b"12", head=EBCDIC).fails(1, "digits in ASCII")
    fixrec.read(field('integer picture="99"'), b"\xF1\xF2", head=ASCII).fails(1, "digits in EBCDIC")


def test_the_other_overpunch_dialect_is_named(fixrec):
    fixrec.read(field('integer picture="S99"'), b"1q", head=ASCII).fails(1, 'overpunch="gnucobol"')


@pytest.mark.parametrize("copies", COPIES)
@pytest.mark.parametrize("settings, value, rule", [
    ('integer storage="packed" digits="4"', "12345", "5 digits"),
    ('integer storage="binary" width="2" sign="none"', "-1", "no sign"),
    ('integer storage="binary" width="2" null="low-values"', "0", "null"),
    ('integer width="3" sign="overpunch"', "1000", "4 digits"),
    ('integer picture="$$9"', "100", "3 digits"),
    ('integer picture="ZZ9"', "-1", "no sign"),
    ('integer picture="ZZZ" null="spaces"', "0", "null"),
    ('integer picture="99PP"', "1250", "multiple of 100"),
    ('float bits="32"', "3.5e38", "too large"),
    ('float bits="32"', "1e-46", "too small"),
    ('float bits="64" float-format="ibm"', "1e76", "too large"),
    ('float bits="64" float-format="ibm"', "NaN", "finite"),
    ('bytes width="2"', "AB", "exactly 2"),
])
def test_values_that_do_not_fit(fixrec, settings, value, rule, copies):
    fixrec.write(field(settings), "n\n" + f"{value}\n" * copies, head=EBCDIC).fails(1, value, rule)


@pytest.mark.parametrize("settings, words", [
    ('integer picture="9(0)"', "bad count"),
    ('integer picture="9V9"', "<decimal>"),
    ('integer picture="X(3)"', "<text"),
    ('decimal picture="9V9.9"', "more than one point"),
    ('decimal picture="9P9"', "P between"),
    ('decimal picture="9ZZ"', "drops zeros"),
    ('decimal picture="Z*9"', "mixes"),
    ('decimal picture="+99CR"', "more than one sign"),
    ('decimal picture="9-9"', "first or last"),
    ('decimal picture="S.9" sign="leading"', "each side"),
    ('decimal picture="S99."', "each side"),
    ('decimal picture="SZZ9"', "has S"),
    ('decimal picture="ZZ9" storage="packed"', "edited"),
    ('integer picture="999" sign="leading"', "starts with S"),
    ('integer picture="999" width="4"', "needs 3"),
    ('integer storage="packed"', "digits="),
    ('integer storage="packed" digits="5" width="2"', "needs 3"),
    ('integer storage="binary" width="17"', "1 to 16"),
    ('integer width="3" sign="overpunch" pad=" "', "zeros"),
    ('integer width="2" byte-order="little"', "not binary"),
    ('float width="10"', "needs 8"),
])
def test_bad_fields(fixrec, settings, words):
    fixrec("check", fixrec.layout(field(settings))).fails(2, "layout.xml:3", words)


@pytest.mark.parametrize("page", ["037", "273", "285", "500", "1047", *map(str, range(1140, 1150))])
def test_every_printable_character_of_a_page(fixrec, page):
    stored = bytes(range(0x41, 0xFF))
    if page in ("037", "500", "1140"):
        text = stored.decode("cp" + page).encode()  # Python's tables owe nothing to iconv's
    else:
        text = subprocess.check_output(["iconv", "-f", "IBM" + page, "-t", "UTF-8"], input=stored)
    head = f'<fixed encoding="IBM{page}" record-delimiter="none"/>'
    fields = f'<text name="t" width="{len(stored)}"/><integer name="n" storage="packed" digits="3"/>'
    extract = b't,n\n"' + text.replace(b'"', b'""') + b'",404\n'
    assert fixrec.write(fields, extract, head=head).ok() == stored + b"\x40\x4C"
    assert fixrec.read(fields, stored + b"\x40\x4C", head=head).ok() == extract
