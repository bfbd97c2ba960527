package api

// CodeMachineKeyUnknown is a machine key that was revoked, or never issued.
const CodeMachineKeyUnknown = "MACHINE_KEY_UNKNOWN"

// Place is what a machine key stands for on a server.
type Place struct {
	Machine   Ref `json:"machine"`
	Workspace Ref `json:"workspace"`
	Owner     Ref `json:"owner"`
}
