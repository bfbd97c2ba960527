package endpoint

import "github.com/agentteam/agentteam/session/remote"

// MachineFolders gives the folders that a machine serves to the asking server.
// The answer is small and rarely asked for, so it needs no link of its own.
var MachineFolders = remote.Endpoint[FoldersInput, FoldersOutput]{Descriptor: sessionRead("machine.folders", 0)}

// FoldersInput is empty.
type FoldersInput struct{}

// FoldersOutput lists folders by name.
type FoldersOutput struct {
	Folders []Folder `cbor:"1,keyasint"`
}

// Folder is what a server may know of a folder. Its place on the machine is not
// part of that.
type Folder struct {
	Name     string `cbor:"1,keyasint"`
	Writable bool   `cbor:"2,keyasint,omitempty"`
	// Available is false while the directory is gone, as on an unplugged disk.
	Available bool `cbor:"3,keyasint,omitempty"`
	// ID differs once the name stands for another directory, or is shared anew. It is empty
	// while the directory is gone.
	ID string `cbor:"4,keyasint,omitempty"`
}
