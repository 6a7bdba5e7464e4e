<layout name="groups">
  <group name="batch" by="id">
    <header name="batch_header">
      <constant>B</constant>
      <integer name="id" width="10"/>
    </header>
    <record name="entry">
      <constant>E</constant>
      <digits  name="account" width="12"/>
      <text    name="name"    width="30"/>
      <decimal name="amount"  width="12" scale="2"/>
    </record>
    <trailer name="batch_trailer">
      <constant>T</constant>
      <integer name="entries" width="6"  value="count(entry)"/>
      <decimal name="total"   width="15" scale="2" value="sum(entry.amount)"/>
    </trailer>
  </group>
</layout>
