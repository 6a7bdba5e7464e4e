"""Loading a layout: a bad one gets its line, the cause and the cure."""

import pytest

TEXT = '<text name="a" width="3"/>'


@pytest.mark.parametrize(
    "field, cause",
    [
        ('<txet name="a" width="3"/>', "did you mean <text>?"),
        ('<text name="a" widht="3"/>', "did you mean width=?"),
        ('<text name="a"\n width="3"\n scale="2"/>', "scale= does not apply to <text>"),
        ('<text name="a" width="three"/>', "must be a whole number from 1"),
        ('<text name="a" width="3" justify="middle"/>', "one of left, right, center"),
        ('<text name="a"/>', "needs a width"),
        ('<text width="3"/>', "needs a name"),
        ('<text name="a" width="3">x</text>', "holds no text"),
        ('<text name="a" width="3" pad="ab"/>', "one character"),
        ('<text name="a" width="3" null-text="NULL"/>', "needs 4 columns"),
        ('<text name="a" width="3" default="four"/>', "default="),
        ('<text name="a" width="3" start="2"/>', "start"),
        ('<integer name="a" width="3" pad="0" justify="left"/>', "padding that would change"),
        ('<integer name="a" width="3" pad="9"/>', "padding that would change"),
        ('<integer name="a" width="3" pad="-"/>', "padding that would change"),
        ('<digits name="a" width="3" justify="left"/>', "padding that would change"),
        ('<integer name="a" printf="%s"/>', "printf="),
        ('<integer name="a" printf="%5d%n"/>', "printf="),
        ('<integer name="a" printf="%5d" width="6"/>', "contradicts"),
        ('<decimal name="a" printf="%5d" scale="2"/>', "contradicts"),
        ('<decimal name="a" width="5"/>', "add scale="),
        ('<decimal name="a" width="9" scale="2" thousands-separator="."/>', "same thousands and decimal"),
        ('<decimal name="a" width="5" scale="2" default="x"/>', "default="),
        ('<integer name="a" width="5" min="9" max="1"/>', "above its max="),
        ('<date name="a" format="%Y%m%d" width="6"/>', "needs 8 columns"),
        ('<date name="a" format="%Q"/>', "format"),
        ('<constant width="2">PPD</constant>', "needs 3 columns"),
        ("<filler/>", "needs a width"),
        ('<text name="a" width="3" encoding="klingon"/>', "iconv"),
        ('<text name="a" width=3/>', "not well-formed XML"),
    ],
)
def test_a_bad_field(fixrec, field, cause):
    fixrec("check", fixrec.layout(field)).fails(2, "layout.xml:3: ", cause)


@pytest.mark.parametrize(
    "xml, cause",
    [
        ("", "layout"),
        ("<record/>", "begins with <layout>"),
        ('<layout version="2" fancy="yes"/>', "upgrade"),
        ("<layout/>", "needs a <record>"),
        ("<layout><fixed/><delimited/></layout>", "keep one"),
        (f"<layout>{TEXT}</layout>", "cannot stand in <layout>"),
        ('<layout><defaults><text name="a"/></defaults></layout>', "belongs on a field"),
    ],
)
def test_a_bad_layout(fixrec, xml, cause):
    fixrec("check", fixrec.file("bad.xml", xml)).fails(2, "bad.xml:1: ", cause)


def test_entities_are_never_read(fixrec):
    fixrec.file("secret.txt", "hunter2")
    fixrec.file(
        "bad.xml",
        '<!DOCTYPE layout [<!ENTITY x SYSTEM "secret.txt">]>\n'
        "<layout><record><constant>&x;</constant></record></layout>",
    )
    result = fixrec("write", "bad.xml", stdin="a\n1\n")
    result.fails(2, "DOCTYPE")
    assert b"hunter2" not in result.out and "hunter2" not in result.err


def test_a_missing_layout(fixrec):
    fixrec("check", "absent.xml").fails(2, "absent.xml")
    fixrec("check", "nasha").fails(2, "nacha")


@pytest.mark.parametrize(
    "encoding, declared", [("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("latin-1", "ISO-8859-1")]
)
def test_a_layout_as_an_editor_saves_it(fixrec, encoding, declared):
    xml = (
        f'<?xml version="1.0" encoding="{declared}"?>\r\n'
        '<layout xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"\r\n'
        ' xsi:noNamespaceSchemaLocation="fixrec.xsd"><!-- note -->\r\n'
        '<record><constant>é&amp;<![CDATA[<]]> </constant><text name="a" width="2" pad="&amp;"/>'
        "</record></layout>\r\n"
    )
    assert (
        fixrec("write", fixrec.file("l.xml", xml.encode(encoding)), stdin="a\nx\n").ok()
        == "é&< x&\n".encode()
    )


def test_defaults_apply_by_type_and_give_way(fixrec):
    head = (
        '<defaults><decimal scale="2" point="implied" pad="0" null-text="0"/><text case="upper"/>'
        "</defaults>"
    )
    fields = (
        '<decimal name="a" width="5"/><decimal name="b" width="5" scale="1" null="spaces"/>'
        '<text name="c" width="2"/><text name="d" from="c" width="2" case="keep"/>'
    )
    assert (
        fixrec.write(fields, "a,b,c\n1.5,2,x\n,,y\n", head=head).ok() == b"0015000020X x \n00000     Y y \n"
    )


def test_the_datastage_example(fixrec):
    folder = fixrec.root / "examples/datastage"
    records = fixrec("write", folder / "orders.xml", folder / "orders.csv").ok()
    assert records.decode().splitlines() == [
        "      1001Ada Lovelace         12.3420270131",
        "      1002Grace Hopper        -12.3420270201",
        "      1003                          20270202",
        "        17Li Ng                 0.0520270203",
    ]
