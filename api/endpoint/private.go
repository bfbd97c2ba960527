package endpoint

// PrivateMarker names an empty file that keeps its directory, and all below it,
// from every endpoint. A daemon puts one in its home and a server in its data
// directory, so a daemon also hides the state of a server that it never heard of.
const PrivateMarker = ".agentteam-private"
