package tools

// ExecVariable gives an agent's commands the lease's address and the secret of exec.
// Its name avoids the words by which runtimes keep variables from commands.
const ExecVariable = "AGENTTEAM_EXEC"
