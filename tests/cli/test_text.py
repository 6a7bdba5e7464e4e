"""Text and dates in fixed widths, and the checks that a layout can ask for."""

import pytest


def write(fixrec, attributes, value, *options, element="text", encoding="UTF-8"):
    head = f'<fixed encoding="{encoding}" record-delimiter="none"/>'
    return fixrec.write(f'<{element} name="v" {attributes}/>', f"v,other\n{value},x\n", *options, head=head)


def test_long_text_is_cut_only_on_request(fixrec):
    write(fixrec, 'width="8"', "ACC1234567").fails(1, 'in.csv:2: v: "ACC1234567" needs 10', "overflow=")
    result = write(fixrec, 'width="8" overflow="truncate"', "ACC1234567")
    assert result.ok() == b"ACC12345" and "1 value cut" in result.err
    assert write(fixrec, 'width="8" overflow="truncate"', "ACC1234567", "--quiet").err == ""


@pytest.mark.parametrize("name", ["Zo\u00eb", "Zoe\u0308"])
@pytest.mark.parametrize(
    "attributes, encoding, stored",
    [
        ('width="5"', "UTF-8", "5A6FC3AB20"),
        ('width="5"', "CP1252", "5A6FEB2020"),
        ('width="3" overflow="truncate"', "UTF-8", "5A6F20"),
        ('width="8"', "UTF-16BE", "005A006F00EB0020"),
    ],
)
def test_an_accent_composed_or_not(fixrec, name, attributes, encoding, stored):
    assert write(fixrec, attributes, name, encoding=encoding).ok() == bytes.fromhex(stored)


def test_transliteration_comes_before_measuring(fixrec):
    write(fixrec, 'width="5"', "Groß", encoding="ASCII").fails(1, "U+00DF", "unmappable=")
    result = write(fixrec, 'width="5" unmappable="transliterate"', "Groß", encoding="ASCII")
    assert result.ok() == b"Gross" and "replaced" in result.err
    write(fixrec, 'width="4" unmappable="transliterate"', "Groß", encoding="ASCII").fails(1, "needs 5")
    upper = 'width="5" unmappable="transliterate" case="upper"'
    assert write(fixrec, upper, "Groß", encoding="ASCII").ok() == b"GROSS"


def test_a_line_break(fixrec):
    write(fixrec, 'width="12"', '"one\ntwo"').fails(1, "in.csv:2:", "line break", "control=")
    assert write(fixrec, 'width="12" control="space"', '"one\ntwo"').ok() == b"one two     "
    assert write(fixrec, 'width="8" control="keep"', '"one\ntwo"').ok() == b"one\ntwo "


def test_leading_spaces_survive_the_trip_through_csv(fixrec):
    field = '<text name="v" width="6"/>'
    table = fixrec.read(field, "  Y N \n").ok()
    assert table == b'v\n"  Y N"\n'
    assert fixrec.write(field, table).ok() == b"  Y N \n"


@pytest.mark.parametrize(
    "encoding, stored", [("IBM037", "BABB5A"), ("IBM500", "4A5A4F"), ("IBM1047", "ADBD5A")]
)
def test_ebcdic_pages_differ(fixrec, encoding, stored):
    assert write(fixrec, 'width="3"', "[]!", encoding=encoding).ok() == bytes.fromhex(stored)


def test_the_euro_sign(fixrec):
    assert write(fixrec, 'width="1"', "€", encoding="IBM1140").ok() == b"\x9f"
    write(fixrec, 'width="1"', "€", encoding="IBM037").fails(1, "U+20AC", "IBM037")


@pytest.mark.parametrize(
    "attributes, value, stored",
    [
        ('justify="right"', "ab", b"   ab"),
        ('justify="center" pad="*"', "ab", b"*ab**"),
        ('pad="hex:00"', "ab", b"ab\0\0\0"),
        ('case="lower"', "ÉA", "éa  ".encode()),
        ("", " a ", b"a    "),
        ("", '" a "', b" a   "),
        ('trim="both"', '" a "', b"a    "),
        ('trim="none"', " a", b" a   "),
        ("", '"abcde    "', b"abcde"),
        ("", '"   "', b"     "),
        ('null-text="?"', '""', b"?    "),
        ('default="none"', "", b"none "),
        ('truncate-at="2"', "abc", b"ab   "),
    ],
)
def test_the_look_of_text(fixrec, attributes, value, stored):
    assert write(fixrec, f'width="5" {attributes}', value).ok() == stored


@pytest.mark.parametrize(
    "attributes, value, stored",
    [
        ('format="%y%j"', "2027-02-01", b"27032"),
        ('format="%d%m%y"', "31 Jan 2027", b"310127"),
        ('format="%Y%m%d"', "2024-02-29T00:00:00", b"20240229"),
        ("", "31.01.2027", b"2027-01-31"),
        ('format="%Y%m%d%H%M"', "2027-01-31 09:30", b"202701310930"),
        ('format="%Y%m%d" drop-time="true" drop-zone="true"', "2027-01-31T23:30:00+02:00", b"20270131"),
        ('format="%y%m%d" first-year="1900"', "1950-06-01", b"500601"),
        ('format="%Y%m%d" input-format="%m/%d/%Y"', "3/4/2027", b"20270304"),
        ('format="%Y%m%d" input-format="%m/%d/%Y"', "2027-03-04", b"20270304"),
        ('format="%Y%m%d" null="zeros"', "", b"00000000"),
    ],
)
def test_dates(fixrec, attributes, value, stored):
    assert write(fixrec, attributes, value, element="date").ok() == stored


@pytest.mark.parametrize(
    "attributes, value, cure",
    [
        ('format="%Y%m%d"', "2027-01-31T09:30:00", "drop-time"),
        ('format="%H%M"', "09:30:15", "drop-time"),
        ('format="%Y%m%d"', "2027-01-31T00:00:00+02:00", "drop-zone"),
        ('format="%y%m%d"', "1968-12-31", "first-year"),
        ('format="%y%m%d"', "2069-01-01", "first-year"),
        ('format="%H%M"', "2027-01-31", "no time"),
        ('format="%Y%m%d"', "2027-02-29", "2027-02-29"),
    ],
)
def test_dates_lose_nothing_unasked(fixrec, attributes, value, cure):
    write(fixrec, attributes, value, element="date").fails(1, cure)


@pytest.mark.parametrize(
    "element, attributes, good, bad, rule",
    [
        ("text", 'width="3" values="USD|EUR" case="upper"', "eur", "GBP", "is not one of USD|EUR"),
        ("digits", 'width="3" values="22|27"', "027", "28", "is not one of"),
        ("decimal", 'width="5" scale="2" values="1|2.5"', "2.50", "2.05", "is not one of"),
        ("text", 'width="6" characters="A-Z0-9à-ÿ-"', "A-1é", "A_1", 'has "_"'),
        ("decimal", 'width="6" scale="2" min="0.01"', "0.01", "0", "below the minimum of 0.01"),
        ("integer", 'width="6" max="-5"', "-5", "-4", "above the maximum of -5"),
        ("date", 'min="2027-01-01"', "2027-01-01", "2026-12-31", "below the minimum"),
    ],
)
def test_checks_hold_both_ways(fixrec, element, attributes, good, bad, rule):
    assert write(fixrec, attributes, good, element=element).ok()
    write(fixrec, attributes, bad, element=element).fails(1, rule)
    unchecked = " ".join(word for word in attributes.split() if word.startswith(("width", "scale")))
    stored = write(fixrec, unchecked, bad, element=element).ok()
    fixrec.read(f'<{element} name="v" {attributes}/>', stored + b"\n").fails(1, rule)


@pytest.mark.parametrize(
    "element, attributes",
    [
        ("text", 'width="4"'),
        ("digits", 'width="20"'),
        ("integer", 'width="20"'),
        ("date", ""),
        ("text", 'width="20" characters="0-9"'),
    ],
)
def test_sensitive_values_stay_out_of_messages(fixrec, element, attributes):
    attributes += ' sensitive="true"'
    result = write(fixrec, attributes, "98765Q4321", "--rejects", "bad.csv", element=element)
    result.fails(1, "****")
    assert "98765" not in result.err and "Q" not in result.err


def test_values_cannot_drive_the_terminal(fixrec):
    result = write(fixrec, 'width="3"', "\x1b[2J\u009b\x07", element="integer")
    result.fails(1, "in.csv:2")
    assert not set(result.err) & {"\x1b", "\u009b", "\x07"}
