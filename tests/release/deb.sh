#!/bin/sh
# Usage: deb.sh VERSION
# Packs what `make install` has put in ./deb/root as a Debian package in the current folder.
set -eu
umask 022
architecture=$(dpkg --print-architecture)
strip deb/root/usr/bin/dshboard
find deb/root/usr/share/man -type f -exec gzip -9n {} +
# Debian's zsh does not look in site-functions under /usr.
mv deb/root/usr/share/zsh/site-functions deb/root/usr/share/zsh/vendor-completions
mkdir -p deb/debian deb/root/DEBIAN
: >deb/debian/control
libraries=$(cd deb && dpkg-shlibdeps -O root/usr/bin/dshboard | sed 's/^[^=]*=//')
cat >deb/root/DEBIAN/control <<EOF
Package: dshboard
Version: $1
Architecture: $architecture
Maintainer: The dshboard maintainers <dshboard@localhost>
Installed-Size: $(du -sk deb/root/usr | cut -f1)
Section: devel
Priority: optional
Depends: $libraries, libcsv3, libcurl4, libmd4c0, libmicrohttpd12, libzstd1, git (>= 1:2.38), bubblewrap
Recommends: ca-certificates
Description: terminal task board that people and coding agents share
 A goal becomes a plan, a person approves it, isolated workers run it, and
 each result waits with its diff and evidence to be accepted.
EOF
dpkg-deb --root-owner-group --build deb/root "dshboard_$1_$architecture.deb"
rm -r deb
