<layout name="expressions">
  <record>
    <integer name="id"     width="10"/>
    <decimal name="amount" width="12" scale="2"/>
    <decimal name="fee"    width="12" scale="2" round="half-even" value="decimal(amount) * 0.015 + 0.30"/>
    <text    name="side"   width="1"  value="if(decimal(amount) lt 0, 'D', 'C')"/>
    <text    name="payee"  width="30" value="upper(name)"/>
    <text    name="memo"   width="30"/>
  </record>
</layout>
