// Package writing tests the routes that change files, from the client through a
// real server to a real daemon, on each carrier and over links that get cut.
package writing
