// Package release tries the real packages that "make release" has left in dist, and
// "make install" from a clone. It takes minutes, so it is behind the tag release, which
// "make release-check" sets. It installs nothing outside its temporary directories.
package release
