// Package endpoint is the catalog of what a server may ask of a daemon: for each
// operation a descriptor, and the types of its input and output.
//
// In endpoint IDs, "workspace" means a folder on a machine. A path is relative to
// its folder, has "/" between its names and may hold any bytes; the empty path is
// the folder itself.
package endpoint

import "github.com/agentteam/agentteam/session/remote"

// Registry returns every endpoint of the product.
func Registry() *remote.Registry {
	registry, err := remote.NewRegistry(
		AgentCreate.Descriptor,
		AgentRemove.Descriptor,
		RuntimeTrajectoryHistory.Descriptor,
		RuntimeTrajectoryEvent.Descriptor,
		RuntimeUsage.Descriptor,
		RuntimeLaunches.Descriptor,
		MachineRuntimes.Descriptor,
		WorkspaceList.Descriptor,
		WorkspaceRead.Descriptor,
		MachineFolders.Descriptor,
		ReviewSummary.Descriptor,
		ReviewFiles.Descriptor,
		ReviewDiff.Descriptor,
		ReviewDiscard.Descriptor,
		ListPoints.Descriptor,
		SavePoint.Descriptor,
		PreviewRestore.Descriptor,
		Restore.Descriptor,
		WorkspaceApplySeedFiles.Descriptor,
		OutputTargetValidate.Descriptor,
		WorkspaceArchive.Descriptor,
		WorkspaceDelete.Descriptor,
		TrashList.Descriptor,
		TrashRestore.Descriptor,
		TrashPurge.Descriptor,
		MachineWorkspaceDelete.Descriptor,
		WorkspaceSearch.Descriptor,
		MachineWorkspaceScan.Descriptor,
	)
	if err != nil {
		panic(err) // The catalog is fixed at compile time, and tested.
	}
	return registry
}
