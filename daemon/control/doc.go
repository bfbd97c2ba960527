// Package control lets one daemon own a home, and lets commands reach it.
//
// The daemon takes the home's lock with [Acquire], and then [Listen] opens a
// listener on loopback and writes a receipt that says where it is and holds a
// random capability. [Attach] believes a receipt only if its process is the very
// one that wrote it and the listener gives the same identity.
//
// The lock also guards the profile. [Apply] edits the file itself if it can take
// the lock, asks the daemon if it cannot, and changes nothing beside a daemon that
// holds the lock and does not answer.
package control
