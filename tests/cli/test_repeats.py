"""Repeats, choices and views, as numbered columns and as JSON."""

import json

import pytest

COUNT = '<integer name="n" width="1"/>'
ITEM = '<text name="v" width="2"/>'
CHOICE = """<text name="kind" width="1"/>
    <choice on="kind" {}>
      <case name="firm" values="F|G"><text name="name" width="4"/><integer name="staff" width="2"/></case>
      <case name="person" values="P"><text name="name" width="3"/></case>
    </choice><constant>.</constant>"""
VIEWS = """<choice><case><integer name="number" width="4" pad="0"/></case>
    <case name="as"><text name="head" width="2"/><text name="tail" width="2"/></case></choice>"""


def counted(unused="in-place", more=""):
    return f"""{COUNT}<repeat times="3" depending-on="n" unused="{unused}" {more}>{ITEM}</repeat>
        <integer name="z" width="1"/>"""


def check_both_ways(fixrec, fields, stored, table, objects, head=""):
    assert fixrec.read(fields, stored, head=head).ok().decode() == table
    lines = fixrec("read", "layout.xml", "in.dat", "--to", "jsonl").ok()
    assert [json.loads(line) for line in lines.splitlines()] == objects
    assert fixrec("write", "layout.xml", stdin=table).ok() == stored
    assert fixrec("write", "layout.xml", "--from", "jsonl", stdin=lines).ok() == stored


def test_fixed_repeats_nest(fixrec):
    fields = f"""<struct name="s"><repeat name="r" times="2">{COUNT}
        <repeat times="2"><repeat times="1">{ITEM}</repeat></repeat></repeat></struct>"""
    check_both_ways(fixrec, fields, b"1a b 2  d \n", "n_1,v_1_1_1,v_1_2_1,n_2,v_2_1_1,v_2_2_1\n1,a,b,2,,d\n",
                    [{"s": {"r": [{"n": 1, "v": [["a"], ["b"]]}, {"n": 2, "v": [[None], ["d"]]}]}}])


@pytest.mark.parametrize("unused, delimiter, stored", [
    ("in-place", "lf", b"0      7\n2a     8\n3a b c 9\n"),
    ("omitted", "lf", b"07\n2a   8\n3a b c 9\n"),
    ("omitted", "none", b"072a   83a b c 9"),
    ("omitted", "rdw", b"\0\6\0\00007\0\n\0\0002a   8\0\x0c\0\0003a b c 9"),
    ("at-end", "none", b"07      2a   8  3a b c 9"),
])
def test_repeats_that_depend_on_a_count(fixrec, unused, delimiter, stored):
    objects = [{"n": 0, "v": [], "z": 7}, {"n": 2, "v": ["a", None], "z": 8},
               {"n": 3, "v": list("abc"), "z": 9}]
    check_both_ways(fixrec, counted(unused), stored, "n,v_1,v_2,v_3,z\n0,,,,7\n2,a,,,8\n3,a,b,c,9\n", objects,
                    f'<fixed record-delimiter="{delimiter}"/>')


def test_nested_counts_shift(fixrec):
    fields = f"""<integer name="m" width="1"/>
        <struct name="s"><repeat name="r" times="2" depending-on="m" unused="omitted">{COUNT}
          <repeat times="2" depending-on="n" unused="omitted">{ITEM}</repeat></repeat></struct>"""
    check_both_ways(fixrec, fields, b"0202a b 11c ",
                    "m,n_1,v_1_1,v_1_2,n_2,v_2_1,v_2_2\n0,,,,,,\n2,0,,,2,a,b\n1,1,c,,,,\n",
                    [{"m": 0, "s": {"r": []}},
                     {"m": 2, "s": {"r": [{"n": 0, "v": []}, {"n": 2, "v": ["a", "b"]}]}},
                     {"m": 1, "s": {"r": [{"n": 1, "v": ["c"]}]}}], '<fixed record-delimiter="none"/>')
    assert fixrec("write", "layout.xml", stdin="v_1_1,v_2_1,v_2_2\n,a,b\n").ok() == b"202a b "


def test_unused_occurrences_are_not_looked_at(fixrec):
    fields = f'{COUNT}<repeat times="2" depending-on="n"><integer name="v" width="2"/></repeat>'
    assert fixrec.read(fields, b"1 5??\n0\n").ok() == b"n,v_1,v_2\n1,5,\n0,,\n"


def test_a_missing_count_is_worked_out(fixrec):
    assert fixrec.write(counted("omitted"), "v_1,v_2,z\na,,1\n,b,2\n,,3\n").ok() == b"1a 1\n2  b 2\n03\n"
    line = '{"v": ["a", "b"], "z": 1}'
    assert fixrec("write", "layout.xml", "--from", "jsonl", stdin=line).ok() == b"2a b 1\n"


@pytest.mark.parametrize("row, words", [
    ("1,a,b,,1", ['v_2: "b" would be lost', "its n"]),
    ("4,a,b,c,1", ["from 1 to 3"]), ("0,,,,1", ["from 1 to 3"])])
def test_values_must_agree_with_their_count(fixrec, row, words):
    fixrec.write(counted(more='min="1"'), f"n,v_1,v_2,v_3,z\n{row}\n").fails(1, *words)


def test_an_array_that_is_too_long_is_refused(fixrec):
    fixrec.write(counted(), '{"v": ["a", "b", "c", "d"], "z": 1}', "--from", "jsonl").fails(1)


def test_bad_stored_counts_and_shifted_offsets(fixrec):
    fixrec.read(counted(), b"4a b c 1\n").fails(1, "from 0 to 3")
    fixrec.read(counted("omitted"), b"01\n1a x\n").fails(1, "z at offset 6")
    fixrec.read(counted("omitted"), b"1a b 1\n").fails(1, "has 6 bytes, not 4")
    fixrec.read(counted("omitted"), b"014a b c 1", "--record-delimiter", "none").fails(
        1, "record 2", "0 to 3")


@pytest.mark.parametrize("unused, stored", [("", b"GAcme12.\nPAnn   .\n"),
                                            ('unused="omitted"', b"GAcme12.\nPAnn.\n")])
def test_a_field_picks_the_case(fixrec, unused, stored):
    check_both_ways(fixrec, CHOICE.format(unused), stored,
                    "kind,firm_name,staff,person_name\nG,Acme,12,\nP,,,Ann\n",
                    [{"kind": "G", "firm": {"name": "Acme", "staff": 12}},
                     {"kind": "P", "person": {"name": "Ann"}}])
    fixrec("read", "layout.xml", stdin=b"XAcme12.\n").fails(1, "picks no case")
    fixrec("write", "layout.xml", stdin="kind,firm_name,staff,person_name\nP,,3,Ann\n").fails(
        1, "would be lost")


def test_cases_share_a_column_and_may_have_a_default(fixrec):
    fields = """<choice on="code">
        <case values="01"><decimal name="amount" width="4" scale="2"/></case>
        <case><constant>#</constant><decimal name="amount" width="3" scale="1"/></case>
        </choice><digits name="code" width="2"/>"""
    check_both_ways(fixrec, fields, b"1.2501\n#1.507\n", "amount,code\n1.25,01\n1.5,07\n",
                    [{"amount": 1.25, "code": "01"}, {"amount": 1.5, "code": "07"}])
    assert fixrec("write", "layout.xml", stdin="amount,code\n2,1\n").ok() == b"2.0001\n"


def test_views_that_fit_are_all_read(fixrec):
    check_both_ways(fixrec, VIEWS, b"0012\nabcd\n", "number,head,tail\n12,00,12\n,ab,cd\n",
                    [{"number": 12, "as": {"head": "00", "tail": "12"}},
                     {"as": {"head": "ab", "tail": "cd"}}])
    assert fixrec("write", "layout.xml", stdin="number\n7\n").ok() == b"0007\n"
    fixrec("write", "layout.xml", stdin="number,head,tail\n13,00,12\n").fails(1, "disagrees")
    fixrec("write", "layout.xml", stdin="number,head,tail\n,abc,\n").fails(1, 'head: "abc"')
    fixrec("read", "layout.xml", stdin=b"\xff\xff\xff\xff\n").fails(1, "number at offset 0")


def test_fixed_repeats_serve_delimited_layouts(fixrec):
    fields = '<repeat times="2"><integer name="v"/></repeat>'
    head = '<delimited preset="mysql"/>'
    assert fixrec.write(fields, '{"v": [1, 2]}', "--from", "jsonl", head=head).ok() == b"1\t2\n"


@pytest.mark.parametrize("fields, words", [
    (f"<repeat>{ITEM}</repeat>", ["times="]),
    ('<repeat times="2"/>', ["no fields"]),
    (f'<repeat times="2" unused="omitted">{ITEM}</repeat>', ["depending-on="]),
    (f'<repeat times="2" depending-on="m">{ITEM}</repeat>', ['no field named "m"']),
    (f'<repeat times="2" depending-on="n" unused="omitted">{ITEM}</repeat>{COUNT}', ["must come before"]),
    (f'{ITEM}<repeat times="2" depending-on="v">{COUNT}</repeat>', ["<integer>"]),
    (f'{COUNT}<repeat times="2" min="3" depending-on="n">{ITEM}</repeat>', ["min="]),
    (f'<choice><case>{COUNT}</case></choice><repeat times="2" depending-on="n">{ITEM}</repeat>',
     ["every record"]),
    (f'<choice><case values="1">{ITEM}</case></choice>', ["on="]),
    (f'<choice unused="omitted"><case>{ITEM}</case></choice>', ["view"]),
    (f'{COUNT}<choice on="n"><case values="x">{ITEM}</case></choice>', ['"x"']),
    (f'{COUNT}<choice on="n"><case values="1">{ITEM}</case><case values="01">{ITEM}</case></choice>',
     ["earlier"]),
    (f'{COUNT}<choice on="n"><case>{ITEM}</case><case>{ITEM}</case></choice>', ["only one"]),
    (f'{ITEM}<struct name="v">{COUNT}</struct>', ["name of the group"]),
    (f'<struct name="a.b">{COUNT}</struct>', ["JSON path"]),
    ('<repeat times="50000">' * 9 + ITEM + "</repeat>" * 9, ["more than 50000 fields"]),
    ('<repeat times="2000"><text name="t" width="1000"/></repeat>', ["longer than"]),
    ("<struct>" * 60 + ITEM + "</struct>" * 60, ["deep"]),
])
def test_bad_layouts(fixrec, fields, words):
    fixrec("check", fixrec.layout(fields)).fails(2, *words)


def test_json_needs_no_members_for_a_case_that_no_row_has(fixrec):
    fields = ('<text name="k" width="1"/><choice on="k"><case values="A"><text name="a" width="1"/></case>'
              '<case values="B"><text name="b" width="1"/></case></choice>')
    assert fixrec.write(fields, '{"k":"A","a":"x"}\n', "--from", "jsonl").ok() == b"Ax\n"
    fixrec.write(fields, '{"k":"A","a":"x"}\n{"k":"B","bb":"y"}\n', "--from", "jsonl").fails(1, 'member "b"')


@pytest.mark.parametrize("unused, good, bad, offset", [("omitted", "1A11BC", "1A19BC", 10),
                                                       ("in-place", "1A 11B C ", "1A 19B C ", 14)])
def test_a_bad_count_is_shown_with_its_offset_and_hex(fixrec, unused, good, bad, offset):
    def table(count):
        return (f'<repeat times="2" depending-on="{count}" unused="{unused}">'
                f'<text name="{count}s" width="1"/></repeat>')
    a, b, c = (f'<integer name="{name}" width="1"/>' for name in "abc")
    fields = a + table("a") + b + c + table("b") + table("c")
    result = fixrec.read(fields, f"{good}\n{bad}\n")
    result.fails(1, f'record 2: c at offset {offset}: "9" (hex 39) is not a count')
