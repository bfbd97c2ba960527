package api

const (
	// CodeMachineRevoked is a machine key that the server knows to have been revoked.
	CodeMachineRevoked = "MACHINE_REVOKED"
	// CodeMachineKeyUnknown is one of which it has no record, as after a restore from
	// an older backup. Such a key may be good again later.
	CodeMachineKeyUnknown = "MACHINE_KEY_UNKNOWN"
)

// Place is what a machine key stands for on a server.
type Place struct {
	Machine   Ref `json:"machine"`
	Workspace Ref `json:"workspace"`
	Owner     Ref `json:"owner"`
}
