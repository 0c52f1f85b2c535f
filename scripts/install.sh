#!/bin/sh
# `make install` and `make uninstall`, from one list. mk/install.mk sets the BDB_ variables.
#   install.sh install|uninstall
set -eu
cd "$(dirname "$0")/.."

action=$1 build=$BDB_BUILD prefix=${BDB_PREFIX%/} libdir=${BDB_LIBDIR%/} root=${BDB_DESTDIR:-}
share=$prefix/share

for folder in "$prefix/" "$libdir/"; do
    case $folder in
    /*) ;;
    *)
        echo "PREFIX and LIBDIR must be absolute paths, such as \$HOME/.local; found '${folder%/}'" >&2
        exit 2
        ;;
    esac
done

if [ "$(realpath -m "$root$prefix/include")" = "$(realpath include)" ]; then
    echo "PREFIX is the source tree, whose headers would be deleted; choose another, such as \$HOME/.local" >&2
    exit 2
fi

# Makes way for a file at PATH, and fails if none is to come.
clear() {
    if [ "$action" = install ] && ! mkdir -p "$root${1%/*}"; then
        echo "cannot install there: use sudo, or PREFIX=\$HOME/.local" >&2
        exit 2
    fi
    rm -f "$root$1" || exit 2
    [ "$action" = install ]
}

# put MODE FILE PATH
put() {
    if clear "$3"; then install -m "$1" "$2" "$root$3"; fi
}

is_built() {
    case " $BDB_PARTS " in
    *" $1 "*) [ -e "$1" ] ;;
    *) false ;;
    esac
}

# The same for what a build may leave out. An older copy goes, since it would not match the rest.
put_if_built() {
    if is_built "$2"; then put "$@"; else rm -f "$root$3"; fi
}

# link TARGET PATH
link() {
    if clear "$2"; then ln -s "$1" "$root$2"; fi
}

escaped() {
    printf '%s' "$1" | sed 's/[^A-Za-z0-9_./+-]/\\&/g'
}

# describe NAME DESCRIPTION LIBS PRIVATE-LIBS: a file for pkg-config
describe() {
    clear "$libdir/pkgconfig/$1.pc" || return 0
    case $libdir in
    "$prefix"/*) relative="\${prefix}$(escaped "${libdir#"$prefix"}")" ;;
    *) relative=$(escaped "$libdir") ;;
    esac
    cat > "$root$libdir/pkgconfig/$1.pc" << END
prefix=$(escaped "$prefix")
libdir=$relative
includedir=\${prefix}/include

Name: $1
Description: $2
Version: $BDB_VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} $3
Libs.private: $4
END
}

umask 022
put 755 "$build/benchdb" "$prefix/bin/benchdb"

parts=$prefix/libexec/benchdb
rm -f "$root$parts"/benchdb-*
for part in "$build"/benchdb-*; do
    put_if_built 755 "$part" "$parts/${part##*/}"
done

# The loader looks in the system's folders by itself; elsewhere, programs are told where to look.
case $libdir in
/lib* | /usr/lib* | /usr/local/lib*) search='' ;;
*) search="-Wl,-rpath,\${libdir} " ;;
esac
put 644 include/benchdb/benchdb.h "$prefix/include/benchdb/benchdb.h"
put 644 "$build/libbenchdb.a" "$libdir/libbenchdb.a"
put 644 "$build/libbenchdb.so.$BDB_SOVERSION" "$libdir/libbenchdb.so.$BDB_VERSION"
link "libbenchdb.so.$BDB_VERSION" "$libdir/libbenchdb.so.$BDB_SOVERSION"
link "libbenchdb.so.$BDB_SOVERSION" "$libdir/libbenchdb.so"
describe benchdb "Record benchmark results, and compare them with history" "$search-lbenchdb" "${BDB_LIBRARY_NEEDS:-}"

put 644 include/benchdb/axes.h "$prefix/include/benchdb/axes.h"
put_if_built 644 "$build/libbenchdb-axes.a" "$libdir/libbenchdb-axes.a"
rm -f "$root$libdir/pkgconfig/benchdb-axes.pc"
if is_built "$build/libbenchdb-axes.a"; then
    describe benchdb-axes "Benchmarks of CUDA kernels along axes; link with nvcc" -lbenchdb-axes ''
fi

put_if_built 644 "$build/manual/benchdb.1" "$share/man/man1/benchdb.1"
put_if_built 644 "$build/manual/benchdb.bash" "$share/bash-completion/completions/benchdb"
put_if_built 644 "$build/manual/benchdb.zsh" "$share/zsh/site-functions/_benchdb"
put_if_built 644 "$build/manual/benchdb.fish" "$share/fish/vendor_completions.d/benchdb.fish"

# Folders that are benchdb's alone are replaced whole, so that no page of an older version stays.
docs=$share/doc/benchdb
rm -rf "$root$docs"
if [ "$action" = install ]; then
    mkdir -p "$root$docs"
    cp -R README.md LICENSE docs examples "$root$docs"
    find "$root$docs" -name __pycache__ -prune -exec rm -r {} +
    [ -z "$BDB_UPLOT" ] || [ ! -e "$BDB_UPLOT/LICENSE" ] || cp "$BDB_UPLOT/LICENSE" "$root$docs/LICENSE.uPlot"
    chmod -R u=rwX,go=rX "$root$docs"
fi
rmdir "$root$parts" "$root$prefix/include/benchdb" 2> /dev/null || true

if [ -z "$root" ] && [ -z "$search" ] && [ "$(id -u)" -eq 0 ]; then
    ldconfig || echo "ldconfig failed: programs may not find libbenchdb.so until it has run" >&2
fi
echo "${action}ed $root$prefix/bin/benchdb"
if [ "$action" = install ] && [ -z "$root" ]; then
    case ":$PATH:" in
    *":$prefix/bin:"*) ;;
    *) echo "$prefix/bin is not on your PATH" ;;
    esac
fi
