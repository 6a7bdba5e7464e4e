<!-- The norconex layout, with its own name for the type column and two columns of metadata. -->
<layout extends="norconex">
  <record>
    <text name="type" heading="action"/>
    <insert before="content">
      <text name="title" from="metadata.title" optional="true" truncate-at="24"/>
      <text name="keywords" from="metadata.keywords" optional="true" join="; "/>
    </insert>
  </record>
</layout>
