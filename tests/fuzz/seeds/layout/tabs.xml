<layout><delimited separator="&#9;" record-delimiter="lf" header="true"/></layout>
