<layout name="payroll">
  <record length="44">
    <digits  name="employee" width="6"/>
    <text    name="name"     width="20"/>
    <decimal name="amount"   width="10" scale="2" point="implied" pad="0" sign="trailing"/>
    <date    name="paid"     format="%Y%m%d"/>
  </record>
</layout>
