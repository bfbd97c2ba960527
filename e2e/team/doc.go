// Package team tests who may do what, with a real server and real daemons in one
// process. It needs no other program than git, so it runs with the unit tests.
package team
