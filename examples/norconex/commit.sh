#!/bin/sh
# commit.sh FOLDER: writes the requests beside this file as an upsert- and a delete- series, two to a file.
set -eu
here=$(dirname "$0")
exec fixrec write "$here/pages.xml" "$here/requests.jsonl" \
    --output-template "$1/{param:prefix}{field:type}-{now}{param:suffix}_{part}.csv" \
    --set prefix=site- --split-every 2 --no-clobber --skip-empty
