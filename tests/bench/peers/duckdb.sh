#!/bin/sh
# The jobs in DuckDB: duckdb.sh PROGRAM JOB INPUT OUTPUT.

types="{id: 'BIGINT', account: 'BIGINT', name: 'VARCHAR', amount: 'DECIMAL(18,2)', balance: 'DECIMAL(18,2)',
    posted: 'DATE', currency: 'VARCHAR', memo: 'VARCHAR'}"
csv="auto_detect = false, header = true, quote = '\"', escape = '\"'"
record="concat(lpad(id::VARCHAR, 10, ' '), lpad(account::VARCHAR, 12, '0'), rpad(name, 30, ' '),
    lpad(amount::VARCHAR, 12, ' '), lpad(coalesce(balance::VARCHAR, ''), 15, ' '), strftime(posted, '%Y%m%d'),
    currency, rpad(coalesce(memo, ''), 30, ' '))"
options="HEADER false, QUOTE '', ESCAPE '', DELIMITER '|'"

case $2 in
write) query="SELECT $record FROM read_csv('$3', $csv, columns = $types)" ;;
gzip)
    query="SELECT $record FROM read_csv('$3', $csv, columns = $types)"
    options="$options, COMPRESSION gzip"
    ;;
jsonl) query="SELECT $record FROM read_json('$3', format = 'newline_delimited', columns = $types)" ;;
read)
    query="SELECT line[1:10]::BIGINT AS id, line[11:22] AS account, rtrim(line[23:52]) AS name,
        line[53:64]::DECIMAL(18,2) AS amount, nullif(trim(line[65:79]), '')::DECIMAL(18,2) AS balance,
        strptime(line[80:87], '%Y%m%d')::DATE AS posted, line[88:90] AS currency,
        nullif(rtrim(line[91:]), '') AS memo
        FROM read_csv('$3', auto_detect = false, header = false, delim = '|', quote = '', escape = '',
            columns = {line: 'VARCHAR'})"
    options="HEADER true"
    ;;
esac
exec "$1" -c "COPY ($query) TO '$4' (FORMAT csv, USE_TMP_FILE false, $options)"
