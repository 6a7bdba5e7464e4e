<!-- What a DataStage job does with a Transformer and a Sequential File stage. -->
<layout name="orders">
  <record length="44">
    <integer name="order_id" printf="%10d"/>
    <text    name="customer" width="20"/>
    <decimal name="amount"   width="6" scale="2" null="spaces"/>
    <date    name="ordered"  format="%Y%m%d"/>
  </record>
</layout>
