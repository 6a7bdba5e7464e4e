"""For random layouts, reading a file that `write` made and writing the result gives the same bytes."""

import json
import os
import random

import pytest

LAYOUTS = int(os.environ.get("FIXREC_ROUND_TRIPS", "120"))
ROWS = 150
ENCODINGS = ["UTF-8", "UTF-8", "ISO-8859-1", "IBM037", "IBM1047", "IBM273"]
DELIMITERS = ["lf", "crlf", "cr", "none", "hex:7C", "rdw", "rdw-little-exclusive", "bdw"]


class Maker:
    """Makes pieces of a layout. Each is its XML and a function that gives its members of a random row."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self):
        self.names += 1
        return f"f{self.names}x"

    def number(self, digits, scale, signed):
        text = str(self.random.randrange(10 ** self.random.randint(1, digits))).zfill(scale + 1)
        sign = self.pick("", "-") if signed else ""
        return sign + (f"{text[:-scale]}.{text[-scale:]}" if scale else text)

    def text_field(self):
        width = self.pick(1, 2, 5, 16, 17, 40)
        keep = self.pick(False, False, True)
        letters = "abcXYZ019  ,\"|'" + self.pick("", "", "é") + ("\n\r\t\x85" if keep else "")
        look = self.pick("", "", 'justify="right"', 'trim="none"', 'pad="*"', 'null="low-values"')
        look += ' control="keep"' if keep else ""
        return "text", f'width="{width}" {look}', lambda: "".join(
            self.random.choices(letters, k=self.random.randint(0, width))) or None

    def number_field(self):
        digits = self.pick(1, 3, 4, 9, 15, 18, 38)
        scale = self.random.randrange(min(digits, 4))
        sign = self.pick("minus", "none", "leading", "trailing", "overpunch", "leading-overpunch")
        look = self.pick(
            f'width="{digits + 2}" sign="{sign}" ' + ('point="implied"' if scale else ""),
            f'width="{digits + 2}" pad="0"', f'width="{digits + 2}" justify="left"',
            f'storage="packed" digits="{digits}"', f'storage="binary" width="{min(16, digits // 2 + 1)}"',
            f'picture="{"Z" * (digits - scale - 1)}9{"." + "9" * scale if scale else ""}CR"')
        look += f' scale="{scale}"' if scale and "picture" not in look else ""
        null = self.pick("", "", ' null="spaces"', ' null="high-values"', ' null-indicator="before"')
        return "decimal" if scale else "integer", look + null, lambda: (
            None if null and self.random.random() < 0.2 else self.number(digits, scale, '"none"' not in look))

    def field(self, may_be_number=True):
        name = self.name()
        element, attributes, value = self.pick(
            self.text_field, self.text_field, *[self.number_field] * (2 if may_be_number else 0),
            lambda: ("digits", 'width="6"', lambda: self.number(6, 0, False)),
            lambda: ("bytes", 'width="2"', lambda: self.pick("0A0D", "2515", "1A00", "FFFE", "2020", "4040")),
            lambda: ("date", f'format="{self.pick("%Y%m%d", "%y%j", "%d %b %Y")}"',
                     lambda: f"20{self.random.randint(10, 60)}-{self.random.randint(1, 12):02}-28"))()
        return f'<{element} name="{name}" {attributes}/>', lambda: {name: value()}

    def repeat(self, depth, in_view):
        name, count, times = self.name(), self.name(), self.random.randint(1, 3)
        xml, members = self.group(depth, in_view)
        if self.pick(False, False, True):
            return f'<repeat name="{name}" times="{times}">{xml}</repeat>', lambda: {
                name: [members() for _ in range(times)]}
        unused = "in-place" if in_view else self.pick("in-place", "omitted", "at-end")
        storage = self.pick('width="1"', 'storage="binary" width="2"', 'storage="packed" digits="3"')

        def row():
            items = [members() for _ in range(self.random.randint(0, times))]
            return {count: len(items), name: items}
        return (f'<integer name="{count}" {storage}/><repeat name="{name}" times="{times}" '
                f'depending-on="{count}" unused="{unused}">{xml}</repeat>'), row

    def choice(self, depth, in_view):
        kind = self.name()
        cases = {letter: self.group(depth, in_view) for letter in "AB"}
        unused = "in-place" if in_view else self.pick("in-place", "omitted", "at-end")
        xml = "".join(f'<case values="{letter}">{case[0]}</case>' for letter, case in cases.items())

        def row():
            letter = self.pick(*cases)
            return {kind: letter, **cases[letter][1]()}
        return f'<text name="{kind}" width="1"/><choice on="{kind}" unused="{unused}">{xml}</choice>', row

    def views(self, depth, in_view):
        # Two numeric views can read different bytes as the same values, which then cannot tell them apart.
        views = self.random.sample([self.field(), self.field(may_be_number=False)], 2)
        xml = "".join(f"<case>{view[0]}</case>" for view in views)
        return f"<choice>{xml}</choice>", lambda: self.pick(*views)[1]()

    def piece(self, depth, in_view):
        chance = self.random.random()
        if chance < 0.25 and depth < 3:
            return self.pick(self.repeat, self.repeat, self.choice, self.views)(depth + 1, in_view)
        return self.field()

    def group(self, depth, in_view):
        pieces = [self.piece(depth, in_view) for _ in range(self.random.randint(1, 2 if depth else 6))]
        xml = "\n".join(piece[0] + self.pick("", "", "", '<filler width="3"/>', "<constant>K </constant>")
                        for piece in pieces)
        return xml, lambda: {key: value for piece in pieces for key, value in piece[1]().items()}

    def head(self):
        return (f'<fixed encoding="{self.pick(*ENCODINGS)}" record-delimiter="{self.pick(*DELIMITERS)}" '
                f'final-delimiter="{self.pick("true", "true", "false")}"/>')


@pytest.mark.parametrize("seed", range(LAYOUTS))
def test_read_then_write_gives_the_same_bytes(fixrec, seed):
    maker = Maker(seed)
    fields, row = maker.group(0, False)
    rows = "".join(json.dumps(row()) + "\n" for _ in range(maker.pick(20, ROWS)))
    written = fixrec.write(fields, rows, "--from", "jsonl", "--rejects", "bad.jsonl", head=maker.head())
    assert written.status in (0, 4) and written.out, written.err
    env = {"FIXREC_CHUNK_BYTES": maker.pick("64", "1000", "262144")}
    for kind in ("csv", "jsonl"):
        table = fixrec("read", "layout.xml", "--to", kind, stdin=written.out, env=env).ok()
        assert fixrec("write", "layout.xml", "--from", kind, stdin=table, env=env).ok() == written.out
