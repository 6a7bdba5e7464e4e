#!/bin/bash
# install.sh NAME: installs the programs listed in packages/NAME.txt, once, and prints their folder.
# A line of the list is "apt", "conda" or "npm", followed by package names.
set -euo pipefail

list=$(dirname "$0")/packages/$1.txt
folder=${PEERS:?the folder that holds the peers}/$1

install_with() {
    local tool=$1 as_root=()
    shift
    case $tool in
    apt)
        [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
        [ "$(id -u)" = 0 ] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
        ;;
    conda) micromamba create -y -q -p "$folder" -c conda-forge "$@" ;;
    npm) npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "$@" ;;
    *) echo "$list: unknown installer $tool" && exit 2 ;;
    esac
}

if ! cmp -s "$list" "$folder/installed.txt"; then
    sed '/^#/d; /^$/d' "$list" | while read -r -a line; do
        install_with "${line[@]}" </dev/null >&2
    done
    mkdir -p "$folder"
    cp "$list" "$folder/installed.txt"
fi
echo "$folder"
