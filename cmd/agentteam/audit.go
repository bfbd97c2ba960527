package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

const auditPage = 200

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "List the sign-ins and changes that you may know of, newest first"}
	limit := cmd.Flags().IntP("limit", "n", 50, "the most entries to show")
	cursor := cmd.Flags().String("cursor", "", "go on from the `ID` at which an earlier list ended")
	return tableCommand(cmd, func(cmd *cobra.Command, c *client.Client) (api.Audit, error) {
		trail := api.Audit{Entries: []api.AuditEntry{}, Next: *cursor}
		if *limit < 1 {
			return trail, errors.New("--limit must be 1 or more")
		}
		for len(trail.Entries) < *limit {
			page, err := c.Audit(cmd.Context(), trail.Next, min(*limit-len(trail.Entries), auditPage))
			if trail.Entries, trail.Next = append(trail.Entries, page.Entries...), page.Next; err != nil || trail.Next == "" {
				return trail, err
			}
		}
		cmd.PrintErrf("There are older entries: --cursor %s shows them.\n", printable(trail.Next))
		return trail, nil
	}, func(trail api.Audit, table textTable) {
		for _, e := range trail.Entries {
			who := ""
			if e.Actor != nil {
				who = either(e.Actor.Kind == api.MemberPerson, e.Actor.Name, e.Actor.Name+" ("+string(e.Actor.Kind)+")")
			}
			table.row(e.Time.Local().Format(time.DateTime), who, e.Address, e.Operation, string(e.Outcome), e.Target, e.Detail)
		}
	}, "TIME", "WHO", "FROM", "OPERATION", "OUTCOME", "TARGET", "DETAIL")
}
