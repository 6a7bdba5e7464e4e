#!/bin/bash
# Installs fixrec from a clone, a tarball and a Debian package, deletes the source, and tries what is left.
# The Debian package is really installed and then removed, so this needs root.
set -euo pipefail

checkout=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset FIXREC_LAYOUTS
cd "$work"

try_library() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig LD_LIBRARY_PATH=$1/lib
    local shared static
    read -ra shared < <(pkg-config --cflags --libs fixrec)
    read -ra static < <(pkg-config --cflags --libs --static fixrec | sed 's/-lfixrec/-l:libfixrec.a/')
    cc "$checkout/examples/library/convert.c" "${shared[@]}" -o convert-shared
    cc "$checkout/examples/library/convert.c" "${static[@]}" -o convert-static
    objdump -p convert-shared | grep 'NEEDED.*libfixrec.so.0$'
    ./convert-shared payroll.xml <payroll.csv | cmp - feed.dat
    ./convert-static payroll.xml <payroll.csv | cmp - feed.dat
    # Its parameters are missing, but the layout is found.
    (./convert-shared nacha <payroll.csv 2>&1 || true) | grep -F 'nacha.xml needs --set'
}

# try PREFIX
try() (
    cd "$(mktemp -d -p "$work")"
    PATH=$1/bin:$PATH
    /usr/bin/python3 "$checkout/tests/cli/transcripts.py" "$checkout/README.md"
    fixrec check nacha
    try_library "$1"
)

echo '-- from a clone'
git clone -q "file://$checkout" clone
make -s -C clone install PREFIX="$work/from-clone" >/dev/null
make -s -C clone dist deb >/dev/null
mv clone/build/fixrec-*.tar.gz clone/build/fixrec_*.deb .
rm -rf clone
try "$work/from-clone"

echo '-- from the tarball'
tar xzf fixrec-*.tar.gz
make -s -C fixrec-*/ install PREFIX="$work/from-tarball" >/dev/null
make -s -C fixrec-*/ install DESTDIR="$work/staged" >/dev/null
test -x staged/usr/local/bin/fixrec
make -s -C fixrec-*/ uninstall DESTDIR="$work/staged"
test -z "$(find staged -not -type d)"
rm -rf fixrec-*/
try "$work/from-tarball"

echo '-- from the Debian package'
lintian --fail-on error fixrec_*.deb
trap 'dpkg --purge fixrec; rm -rf "$work"' EXIT
dpkg --install fixrec_*.deb
try /usr
