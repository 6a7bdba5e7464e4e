"""What expressions give, held to Python's own arithmetic and to published check digits."""

import math
import random
from fractions import Fraction
from xml.sax.saxutils import quoteattr

import pytest

TABLES = """<table name="codes" type="integer" ignore-case="true"><entry key="Pay" value="22"/></table>
<table name="holidays"><entry key="2027-01-01"/></table><define name="twice" value="decimal(a) * 2"/>"""


def evaluate(fixrec, expression, *values, field="text", rows=1):
    """Each value is one of the columns a, b and c."""
    cells = ",".join(f'"{value}"' if value else "" for value in (*values, "", "", "")[:3])
    return fixrec.write(
        f"<{field} name='out' value={quoteattr(expression)}/>",
        "a,b,c,d\n" + f"{cells},x\n" * rows,
        "--now",
        "2027-01-31T09:30:00",
        head=TABLES + '<delimited preset="mysql"/>',
    )


@pytest.mark.parametrize(
    "expression, values, right",
    [
        ("1 + 2 * 3 - -4", [], "11"),
        ("0.1 + decimal(a)", ["0.2"], "0.3"),
        ("decimal(a) / 3 * 3", ["1"], "1"),
        ("decimal(a) / 8", ["1,000.00"], "125"),
        ("decimal(a) * decimal(a)", ["99999999999999999999"], "9999999999999999999800000000000000000001"),
        ("decimal(a) mod 10", ["-7"], "3"),
        ("round(decimal(a), 2)", ["2.665"], "2.67"),
        ("round(decimal(a), 2, 'half-even')", ["2.665"], "2.66"),
        ("round(decimal(a), -2)", ["1250"], "1300"),
        ("concat(floor(decimal(a)), ceiling(decimal(a)), abs(decimal(a)))", ["-1.5"], "-2-11.5"),
        ("concat(min(decimal(a), 2, 3), max(decimal(a), 2))", ["10"], "210"),
        ("twice() + 1", ["4"], "9"),
        ("if(a = 'x', 1, a in ('y', 'z'), 2, 3)", ["z"], "2"),
        ("if(a not in ('y', 'z') and not b != '', 'yes', 'no')", ["q"], "yes"),
        ("if(decimal(a) = 0 or 1 / decimal(a) gt 0, 'safe', '')", ["0"], "safe"),
        ("if(decimal(a) = 1.5 and a lt 'b', 'same', '')", ["1.50"], "same"),
        ("coalesce(a, b, 'none')", ["", "b"], "b"),
        ("coalesce(decimal(a), 0) + 1", [""], "1"),
        ("if(is_null(decimal(a)), null, a)", [""], "\\N"),
        (
            "concat(left(a, 3), '|', right(a, 2), '|', substring(a, 3, 2), length(a))",
            ["Zoë Wu"],
            "Zoë|Wu|ë 6",
        ),
        ("concat(upper(a), lower(a), reverse(a))", ["aÉ"], "AÉaéÉa"),
        ("concat(pad_left(trim(a), 3, '0'), pad_right(trim(a), 2), '.')", [" 7 "], "0077 ."),
        ("replace(a, '-', '')", ["1-2-3"], "123"),
        ("text(starts_with(a, 'ab') and ends_with(a, 'c') and contains(a, 'b'))", ["abc"], "true"),
        (
            "concat(like(a, '999-A?'), like(a, '999'), is_digits(a), is_digits(b))",
            ["123-b!", "01"],
            "truefalsefalsetrue",
        ),
        (
            "concat(is_damaged_number(a), is_damaged_number(b), is_damaged_number(c))",
            ["4.56E+11", "1.0", "12-E4"],
            "truetruefalse",
        ),
        ("concat('it''s ', column('A'))", ["x"], "it's x"),
        ("lookup(codes, a) + lookup(codes, b, 1)", ["PAY", "other"], "23"),
        ("text(a in codes)", ["pay"], "true"),
        ("concat(today(), ' ', now())", [], "2027-01-31 2027-01-31T09:30:00"),
        ("add_days(date(a), 30)", ["31 Jan 2027"], "2027-03-02"),
        ("add_months(date(a, '%d/%m/%Y'), 13)", ["31/01/2027"], "2028-02-29"),
        ("add_weekdays(date(a), 1, holidays)", ["2026-12-31"], "2027-01-04"),
        ("days_between(date(a), today())", ["2026-01-31"], "365"),
        ("concat(year(date(a)), month(date(a)), day(date(a)), weekday(date(a)))", ["2027-01-03"], "2027137"),
        ("format_date(date(a), '%y%j')", ["2027-02-01"], "27032"),
        ("text(date(a) lt '2027-02-01')", ["2027-01-31"], "true"),
        ("check_digit(a, '371', 10)", ["02100002"], "1"),
        ("check_digit(a, '10 9 8 7 6 5 4 3 2', 11)", ["030640615"], "2"),
        ("weighted_sum(a, '12')", ["9" * 33], "441"),
        ("concat(luhn(a), is_luhn(b), is_luhn(a))", ["7992739871", "79927398713"], "3truefalse"),
        ("mod97(concat(substring(a, 5), left(a, 4)))", ["GB82WEST12345698765432"], "1"),
    ],
)
@pytest.mark.parametrize("rows", [1, 70])
def test_values(fixrec, expression, values, right, rows):
    assert evaluate(fixrec, expression, *values, rows=rows).ok().decode() == f"{right}\n" * rows


@pytest.mark.parametrize(
    "expression, value, words",
    [
        ("decimal(a) + 1", "", "is null"),
        ("1 / decimal(a)", "0", "is zero"),
        ("decimal(a) / 3", "1", "without end"),
        ("decimal(a)", "1,234", "--decimal-comma"),
        ("date(a)", "03/04/2027", "--date-order"),
        ("lookup(codes, a)", "x", "Pay"),
        ("weighted_sum(a, '371')", "12x", "digits"),
        ("pad_left(a, 2)", "abc", "3 characters"),
    ],
)
def test_a_row_that_cannot_be_worked_out_is_bad(fixrec, expression, value, words):
    evaluate(fixrec, expression, value).fails(1, "in.csv:2: out", words)


@pytest.mark.parametrize(
    "expression, words",
    [
        ("a + 1", "decimal()"),
        ("1 +", "expected a value"),
        ("lenght(a)", "the nearest is length"),
        ("if(a, 1, 2)", "compare it"),
        ("left(a)", "2 arguments"),
        ("'open", "closing quote"),
        ("1 / 0", "zero"),
        ("a = 'x'", "if()"),
        ("(" * 5000 + "1" + ")" * 5000, "deep"),
        ("+".join(["1"] * 5000), "deep"),
    ],
)
def test_a_bad_expression_is_found_when_the_layout_loads(fixrec, expression, words):
    evaluate(fixrec, expression).fails(2, "layout.xml:", words)


def test_a_quotient_is_subject_to_the_fields_rounding(fixrec):
    for rule, right in ("half-up", b"0.67\n"), ("down", b"0.66\n"):
        assert (
            evaluate(fixrec, "decimal(a) / 3", "2", field=f"decimal scale='2' round='{rule}'").ok() == right
        )
    evaluate(fixrec, "decimal(a) / 8", "1", field="decimal scale='2'").fails(1, "round=")


def random_number(chance):
    digits, scale = chance.choice([1, 2, 8, 9, 15, 16, 17, 18, 19, 25]), chance.choice([0, 0, 2, 2, 5, 18])
    text = str(chance.choice([chance.randrange(1, 10**digits), 10**digits - 1])).zfill(scale + 1)
    return chance.choice(["", "-"]) + (f"{text[:-scale]}.{text[-scale:]}" if scale else text)


def test_arithmetic_agrees_with_fractions(fixrec):
    chance = random.Random(1)
    cases = {
        "A + B": lambda a, b: a + b,
        "A - B": lambda a, b: a - b,
        "A * B": lambda a, b: a * b,
        "A mod B": lambda a, b: a % b,
        "floor(A / B)": lambda a, b: math.floor(a / b),
        "A * 3 mod 10 + (A * 3)": lambda a, b: a * 3 % 10 + a * 3,
        "4611686018427387903 + A mod 97 + A": lambda a, b: 2**62 - 1 + a % 97 + a,
        "A + 4611686018427387903": lambda a, b: a + 2**62 - 1,
        "max(A, B, 5)": lambda a, b: max(a, b, 5),
        "if(A lt B, 1, A ge 7, 2, A = -9, 3, 4)": lambda a, b: 1 if a < b else 2 if a >= 7 else 4 - (a == -9),
    }
    rows = [(random_number(chance), random_number(chance)) for _ in range(3000)]
    rows += [(str(chance.randrange(-99, 99)), str(chance.randrange(1, 10**18))) for _ in range(500)]
    # Counters, with now and then one that is too large, negative or not whole.
    for odd_one in 1, 2**62 - 1, 2**62, 2**63 - 1, -1, "2.5":
        rows += [(str(odd_one if row % 100 == 99 else chance.randrange(10**15)), "1") for row in range(300)]
    fields = "".join(
        f'<text name="f{i}" value="{text.replace("A", "decimal(a)").replace("B", "decimal(b)")}"/>'
        for i, text in enumerate(cases)
    )
    out = fixrec.write(fields, "a,b\n" + "".join(f"{a},{b}\n" for a, b in rows), head="<delimited/>").ok()
    for (a, b), line in zip(rows, out.decode().splitlines(), strict=True):
        assert list(map(Fraction, line.split(","))) == [
            case(Fraction(a), Fraction(b)) for case in cases.values()
        ]


def test_digits_of_any_length_serve_as_numbers(fixrec):
    chance = random.Random(2)
    ids = ["".join(chance.choices("0099123", k=chance.randint(1, 20))) for _ in range(1000)]
    fields = '<digits name="id"/><integer name="next" value="r.id + 1"/>'
    layout = f'<layout><delimited/><record name="r">{fields}</record></layout>'
    (fixrec.folder / "ids.xml").write_text(layout)
    out = fixrec("write", "ids.xml", stdin="id\n" + "".join(f"{text}\n" for text in ids)).ok()
    assert out.decode().splitlines() == [f"{text},{int(text) + 1}" for text in ids]
