<layout>
  <sequence/>
  <record>
    <text name="id"/>
    <text name="account"/>
    <text name="name"/>
    <text name="amount"/>
    <text name="balance"/>
    <text name="posted"/>
    <text name="currency"/>
    <text name="memo"/>
  </record>
</layout>
