#!/bin/sh
# nightly.sh DATABASE DAY OUTBOX: makes the NACHA file of a day's payments, checks it, and delivers it.
set -eu
database=$1 day=$(date -d "$2" +%F) outbox=$3
here=$(dirname "$0")
umask 077
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The result is saved, and `set -e` tests the query's status. In a pipe, a query that died halfway would give
# a short file whose totals balance.
payments="FROM payments WHERE day = '$day'"
sqlite3 -readonly -bail -csv -header "$database" "SELECT name, routing, account, amount $payments" > "$work/pay.csv"
rows=$(sqlite3 -readonly -bail "$database" "SELECT count(*) $payments")

fixrec write nacha "$work/pay.csv" -o "$work/pay.ach" --expect-rows "$rows" \
    --set-file "$here/nacha.set" --set "effective_date=$day"
fixrec check nacha "$work/pay.ach" --report "$work/totals.json"

# Put the bank's own transfer here. The file gets its name only when it is whole, and a second run for one day fails.
cp "$work/pay.ach" "$outbox/.$day.part"
ln "$outbox/.$day.part" "$outbox/$day.ach" || status=$?
rm "$outbox/.$day.part"
[ "${status:-0}" = 0 ] && cp "$work/totals.json" "$outbox/$day.json"
