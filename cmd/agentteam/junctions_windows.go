// Junctions count as symbolic links, with targets under drive letters. By default
// filepath.EvalSymlinks fails on any path that leads through one, and a folder there
// could be neither written, reviewed nor saved.
//
//go:debug winsymlink=0
//go:debug winreadlinkvolume=0

package main
