package tools

import (
	"context"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

type scheduleEntry struct {
	ID       string             `json:"id"`
	Status   api.ScheduleStatus `json:"status"`
	WaitsFor string             `json:"needs_approval_of,omitempty"`
	Next     time.Time          `json:"next,omitzero"`
	Cron     string             `json:"cron,omitempty"`
	TimeZone string             `json:"time_zone"`
	Text     string             `json:"text"`
}

func scheduleOf(s api.Schedule) scheduleEntry {
	entry := scheduleEntry{ID: s.ID, Status: s.Status, Next: s.Next.Truncate(time.Second), Cron: s.Cron, TimeZone: s.TimeZone, Text: api.Shorten(s.Text, maxFound)}
	if s.Status == api.SchedulePending {
		entry.WaitsFor = s.Owner.Name
	}
	return entry
}

type createScheduleInput struct {
	Text     string `json:"text"`
	At       string `json:"at,omitempty" doc:"Once: 2030-01-31 09:00, or 90m from now"`
	Cron     string `json:"cron,omitempty" doc:"Or repeatedly: five fields"`
	TimeZone string `json:"time_zone,omitempty" doc:"IANA name. Default: UTC"`
}

var createSchedule = Define("create_schedule", "Have text sent to you here later. Your owner must approve.", Changes, func(ctx context.Context, call *Call, in createScheduleInput) (string, error) {
	schedule, err := call.Server.CreateSchedule(ctx, api.NewSchedule{Conversation: call.Conversation.ID, Text: in.Text, At: in.At, Cron: in.Cron, TimeZone: in.TimeZone})
	return line(scheduleOf(schedule)), err
})

var listSchedules = Define("list_schedules", "List your schedules.", Reads, func(ctx context.Context, call *Call, _ struct{}) (string, error) {
	return page(func(ctx context.Context, call *Call, place string) ([]any, string, error) {
		found, err := call.Server.Schedules(ctx, client.Listing{Cursor: place, Limit: pageSize})
		return entriesOf(found.Schedules, scheduleOf), found.Next, err
	}).list(ctx, call, "")
})

type cancelScheduleInput struct {
	ID string `json:"id" minLength:"1"`
}

var cancelSchedule = Define("cancel_schedule", "Cancel a schedule.", Changes, func(ctx context.Context, call *Call, in cancelScheduleInput) (string, error) {
	schedule, err := call.Server.CancelSchedule(ctx, strings.TrimSpace(in.ID))
	return line(scheduleOf(schedule)), err
})
