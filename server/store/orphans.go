package store

import (
	"cmp"

	"github.com/agentteam/agentteam/api"
)

// SettleOrphans keeps the workspace's tasks, review requests and schedules true to
// who is in their conversations. Call it after someone has left one or the workspace,
// one was archived, or an agent was closed to someone.
func (tx *Tx) SettleOrphans() error {
	return cmp.Or(tx.settleTasks(), tx.settleReviewRequests(), tx.settleSchedules())
}

func (tx *Tx) settleTasks() error {
	tasks, err := all(tx.View, scanTask, selectTask+`NOT ended AND archived`, tx.workspace)
	for _, task := range tasks {
		if task.Status = api.TaskCancelled; err == nil {
			err = tx.SaveTask(&task)
		}
	}
	if err != nil {
		return err
	}
	tasks, err = all(tx.View, scanTask, selectTask+`NOT ended AND assignee_id <> '' AND NOT `+takesPart(`assignee_id`), tx.workspace)
	for _, task := range tasks {
		if task.Status, task.Assignee = api.TaskOpen, nil; err == nil {
			err = tx.SaveTask(&task)
		}
	}
	return err
}

// parted is the condition that the agent of the row x and a person can no longer talk there.
func parted(person string) string {
	return `NOT ended AND (archived OR NOT ` + takesPart(`agent_id`) + ` OR NOT ` + takesPart(person) + `
		OR NOT EXISTS (SELECT 1 FROM members WHERE workspace_id = x.workspace_id AND user_id = ` + person + `) OR m.owner_id <> ` + person + `
		AND NOT EXISTS (SELECT 1 FROM grants g WHERE g.machine_id = m.id AND g.agent_id = x.agent_id AND g.user_id IN ('', ` + person + `)))`
}

func (tx *Tx) settleReviewRequests() error {
	requests, err := all(tx.View, scanReviewRequest, selectReviewRequest+parted(`reviewer_id`), tx.workspace)
	for _, request := range requests {
		if request.Status = api.ReviewCancelled; err == nil {
			err = tx.SaveReviewRequest(request.ReviewRequest)
		}
	}
	return err
}

func (tx *Tx) settleSchedules() error {
	schedules, err := all(tx.View, scanSchedule, selectSchedule+parted(`person_id`), tx.workspace)
	for _, schedule := range schedules {
		schedule.Status, schedule.Detail = api.ScheduleCancelled, "Its agent and its person can no longer talk in its conversation."
		if err == nil {
			err = tx.SaveSchedule(&schedule.Schedule)
		}
	}
	return err
}
