#!/bin/sh
# `make deb`: one package of all that `make install` installs, for the system that it is built on.
# mk/install.mk sets the BDB_ variables.
set -eu
cd "$(dirname "$0")/.."

if ! command -v dpkg-shlibdeps > /dev/null; then
    echo "make deb needs Debian's package dpkg-dev" >&2
    exit 2
fi

if [ -z "${SOURCE_DATE_EPOCH:-}" ]; then
    SOURCE_DATE_EPOCH=$(if [ -e .git ]; then git log -1 --format=%ct; else stat -c %Y Makefile; fi)
fi
export SOURCE_DATE_EPOCH
maintainer="${DEBFULLNAME:-The benchdb authors} <${DEBEMAIL:-benchdb@example.invalid}>"
architecture=$(dpkg --print-architecture)
libdir=usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
mkdir -p "$BDB_DIST"
package=$(realpath "$BDB_DIST")/benchdb_${BDB_VERSION}_$architecture.deb

umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
BDB_DESTDIR=$stage/debian/benchdb BDB_PREFIX=/usr BDB_LIBDIR=/$libdir scripts/install.sh install > /dev/null
cd "$stage/debian/benchdb"

# Where Debian wants things.
mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
gzip --no-name --best usr/share/man/man1/benchdb.1
docs=usr/share/doc/benchdb
{
    cat "$docs/LICENSE"
    if [ -e "$docs/LICENSE.uPlot" ]; then
        printf '\nThe dashboard embeds uPlot:\n\n'
        cat "$docs/LICENSE.uPlot"
    fi
    if [ -e usr/libexec/benchdb/benchdb-cuda ]; then
        printf '\nThe CUDA suites hold the CUDA runtime, which is under the NVIDIA CUDA Toolkit EULA.\n'
    fi
} > "$docs/copyright"
rm -f "$docs"/LICENSE*
printf 'benchdb (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' \
    "$BDB_VERSION" "$BDB_VERSION" "$maintainer" "$(date -Ru -d "@$SOURCE_DATE_EPOCH")" |
    gzip --no-name --best > "$docs/changelog.gz"

set --
for part in usr/libexec/benchdb/*; do
    [ ! -e "$part" ] || set -- "$@" "$PWD/$part"
done
strip --remove-section=.comment --strip-unneeded usr/bin/benchdb "$libdir/libbenchdb.so.$BDB_VERSION" "$@"

# Only what benchdb itself needs is a dependency; MPI and ROCm are for the suites that use them.
mkdir DEBIAN
echo 'Source: benchdb' > ../control
root=$PWD
(cd "$stage" && dpkg-shlibdeps --warnings=0 -T"$stage/needs" "$root/usr/bin/benchdb" "$root/$libdir/libbenchdb.so.$BDB_VERSION")
if [ $# -gt 0 ]; then
    (cd "$stage" && dpkg-shlibdeps --warnings=0 --ignore-missing-info -xlibc6 -pparts -T"$stage/needs" "$@")
fi
depends=$(sed -n 's/^shlibs:Depends=//p' "$stage/needs")
suggests=$(sed -n 's/^parts:Depends=\(..*\)/, \1/p' "$stage/needs")
[ ! -e usr/libexec/benchdb/benchdb-euler ] || suggests=", mpi-default-bin$suggests"

cat > DEBIAN/control << END
Package: benchdb
Version: $BDB_VERSION
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size usr | cut -f1)
Depends: $depends
Recommends: git, ca-certificates
Suggests: fio$suggests
Section: devel
Priority: optional
Description: benchmark results database and CI gate
 benchdb keeps benchmark results in one SQLite file, learns how noisy each
 benchmark is, and tells whether a change made anything slower.
 .
 This package has the program, its suites, libbenchdb with its headers, the
 manual, and completions for bash, zsh and fish.
END
echo 'activate-noawait ldconfig' > DEBIAN/triggers
echo "libbenchdb $BDB_SOVERSION benchdb (>= $BDB_VERSION)" > DEBIAN/shlibs
find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum > DEBIAN/md5sums

dpkg-deb --root-owner-group --build . "$package" > /dev/null
echo "wrote $BDB_DIST/${package##*/}"
