"""widen.py COLUMNS: prints the layout for `extract.py --columns COLUMNS`."""

import re
import sys
from pathlib import Path

ledger = (Path(__file__).parent / "layouts" / "ledger.xml").read_text()
first, *others = re.findall(r"<\w+ +name=.*/>", ledger)
fields = list(others)
while len(fields) < int(sys.argv[1]) - 1:
    fields += [re.sub(r'name="(\w+)"', rf'name="\1_{len(fields)}"', field) for field in others]
print("<layout><record>", first, *fields[:int(sys.argv[1]) - 1], "</record></layout>", sep="\n")
