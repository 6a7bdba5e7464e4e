<!-- A change log, as Norconex's CsvFileCommitter writes one, from JSON Lines of requests:

       {"type": "upsert", "reference": "...", "metadata": {"title": ["..."]}, "content": "..."}

     Extend it with a field for each piece of metadata. See fixrec-talend(7) and examples/norconex. -->
<layout name="norconex" truncate-at="5096">
  <input from="jsonl"/>
  <delimited preset="default" record-delimiter="lf" header="true" trim="true"/>
  <!-- For file names. -->
  <param name="prefix" default=""/>
  <param name="suffix" default=""/>
  <defaults>
    <text join="|" null="spaces"/>
  </defaults>
  <record>
    <text name="type" values="upsert|delete" null="error" truncate-at="-1"/>
    <text name="reference" null="error" truncate-at="-1"/>
    <text name="content" value="if(type = 'delete', '', content)"/>
  </record>
</layout>
