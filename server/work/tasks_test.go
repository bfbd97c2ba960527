package work_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/session/remote"
)

func handTo(name string) api.TaskChange { return api.TaskChange{Assignee: &name} }

func TestATaskIsHandedOnAndSeenOnlyWhereItLives(t *testing.T) {
	r := start(t)
	ctx, writer, tester, outsider := r.ctx, r.agent("writer"), r.agent("tester"), r.person("outsider")
	task := must(r.admin.CreateTask(ctx, api.NewTask{Title: " Fix\r\nthe login ", Description: "Ask @tester later.\x00", Assignee: "@Writer"}))
	if task.Number != 1 || task.Conversation.Name != "writer" || task.Status != api.TaskOpen {
		t.Errorf("made %+v", task)
	}
	r.wantOne(writer, "task 1", "Fix the login", "Ask @tester later.")
	wantCode(t, api.CodeNotFound, errOf(tester.Task(ctx, "1")), errOf(tester.ClaimTask(ctx, task.ID)), errOf(outsider.ChangeTask(ctx, "1", handTo("me"))),
		errOf(writer.ChangeTask(ctx, "1", handTo("tester"))), errOf(r.admin.Task(ctx, "\xff\x00")))
	if seen := must(tester.Tasks(ctx, client.TaskFilter{})).Tasks; len(seen)+len(r.events(tester, api.EventTask))+len(r.events(outsider, api.EventTask)) != 0 {
		t.Errorf("others see it: %v", seen)
	}

	r.channel("team", "writer", "tester")
	must(writer.ClaimTask(ctx, "#1"))
	task = must(writer.ChangeTask(ctx, "1", api.TaskChange{Assignee: new("tester"), Note: new("See notes/login.md")}))
	if task.Conversation.Name != "team" || task.Status != api.TaskOpen {
		t.Errorf("handed over as %+v", task)
	}
	r.wantOne(tester, "See notes/login.md")
	r.wantNone(writer)
	wantCode(t, api.CodeForbidden, errOf(writer.ChangeTask(ctx, "1", handTo("me"))))
	must(tester.ChangeTask(ctx, "1", api.TaskChange{Status: new(api.TaskDone)}))
	if events := r.events(writer, api.EventTask); events[len(events)-1].Task.Status != api.TaskDone {
		t.Errorf("the stream has %+v", events)
	}
	wantCode(t, api.CodeTooLate, errOf(tester.ClaimTask(ctx, "1")))
	must(r.admin.ChangeTask(ctx, "1", api.TaskChange{Status: new(api.TaskOpen)}))
	r.wantOne(tester, "task 1")

	must(r.admin.ChangeTask(ctx, "1", api.TaskChange{Conversation: new("tester"), Note: new("private")}))
	for _, event := range r.events(writer, api.EventTask) {
		if event.Task.Note == "private" {
			t.Error("the channel that it left was told what followed")
		}
	}
	check(r.chat.RemoveAgent(ctx, r.admin.Actor, "tester"))
	if task = must(r.admin.Task(ctx, "1")); task.Status != api.TaskCancelled {
		t.Errorf("without its conversation it is %s", task.Status)
	}

	r.channel("other", "writer", "outsider")
	r.channel("third", "outsider")
	wantCode(t, remote.CodeBadRequest,
		errOf(r.admin.CreateTask(ctx, api.NewTask{Title: " ", Assignee: "writer"})),
		errOf(r.admin.CreateTask(ctx, api.NewTask{Title: "nowhere"})),
		errOf(r.admin.CreateTask(ctx, api.NewTask{Title: "in which?", Assignee: "outsider"})),
		errOf(r.admin.ChangeTask(ctx, "1", api.TaskChange{Status: new(api.TaskStatus("gone"))})),
		errOf(r.admin.Tasks(ctx, client.TaskFilter{Listing: client.Listing{Cursor: "x"}})))
	wantCode(t, remote.CodeTooLarge, errOf(r.admin.CreateTask(ctx, api.NewTask{Title: "long", Assignee: "writer", Description: strings.Repeat("x", 17<<10)})))
	wantCode(t, api.CodeForbidden, errOf(outsider.CreateTask(ctx, api.NewTask{Title: "not my agent", Assignee: "writer"})))
	r.wantNone(writer)
}

func TestOneClaimantWins(t *testing.T) {
	r := start(t)
	claimants := []member{r.agent("a"), r.agent("b"), r.agent("c"), r.person("d")}
	r.channel("team", "a", "b", "c", "d")
	for n := range 5 {
		task := must(r.admin.CreateTask(r.ctx, api.NewTask{Title: strconv.Itoa(n), Conversation: "team"}))
		winners := make(chan string, len(claimants))
		var racing sync.WaitGroup
		for _, claimant := range claimants {
			racing.Go(func() {
				if _, err := claimant.ClaimTask(r.ctx, task.ID); err == nil {
					winners <- claimant.ID
				} else {
					wantCode(t, api.CodeTooLate, err)
				}
			})
		}
		racing.Wait()
		if task = must(r.admin.Task(r.ctx, task.ID)); len(winners) != 1 || <-winners != task.Assignee.ID || task.Status != api.TaskInProgress {
			t.Fatalf("the race left %+v", task)
		}
	}

	titles := ""
	for filter := (client.TaskFilter{Listing: client.Listing{Limit: 2}, Conversation: "team", Status: api.TaskInProgress}); ; {
		page := must(r.admin.Tasks(r.ctx, filter))
		for _, task := range page.Tasks {
			titles += task.Title
		}
		if filter.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	if titles != "43210" {
		t.Errorf("the pages had %q", titles)
	}

	must(r.admin.ChangeTask(r.ctx, "1", handTo("d")))
	if mine := must(claimants[3].Inbox(r.ctx)).Tasks; len(mine) == 0 || mine[len(mine)-1].Number != 1 {
		t.Errorf("the inbox has %+v", mine)
	}
	must(r.admin.RemoveMember(r.ctx, "team", "d"))
	if task := must(r.admin.Task(r.ctx, "1")); task.Assignee != nil || task.Status != api.TaskOpen {
		t.Errorf("its assignee left, and it is %+v", task)
	}
}

func TestAgentsCannotHandATaskBackAndForthWithoutEnd(t *testing.T) {
	r := start(t)
	from, to := r.agent("ping"), r.agent("pong")
	r.channel("table", "ping", "pong")
	must(r.admin.CreateTask(r.ctx, api.NewTask{Title: "ball", Assignee: "ping", Conversation: "table"}))
	for range 20 {
		must(from.ChangeTask(r.ctx, "1", handTo(to.Name)))
		r.wantOne(from)
		from, to = to, from
	}
	wantCode(t, api.CodeSendLimit, errOf(from.ChangeTask(r.ctx, "1", handTo(to.Name))), errOf(from.CreateTask(r.ctx, api.NewTask{Title: "new ball", Assignee: to.Name})))
	if task := must(r.admin.Task(r.ctx, "1")); task.Assignee.ID != from.ID {
		t.Errorf("a refused handover left it with %s", task.Assignee.Name)
	}
	must(r.admin.ChangeTask(r.ctx, "1", handTo(to.Name)))
	r.wantOne(to)
}

func TestWhatAGuestsTurnStartsHasTheGuestsRights(t *testing.T) {
	r := start(t)
	ctx, open, closed, guest := r.ctx, r.agent("open"), r.agent("closed"), r.person("guest")
	r.channel("team", "open", "closed", "guest")
	must(r.chat.OpenAgent(ctx, r.admin.Actor, "open", "guest", api.AccessTalk))
	private := must(r.admin.CreateTask(ctx, api.NewTask{Title: "the owner's", Assignee: "open"}))
	nightly := must(r.admin.CreateSchedule(ctx, api.NewSchedule{Agent: "open", Text: "the owner's", Cron: "@daily"}))
	r.wantOne(open)

	task := must(guest.CreateTask(ctx, api.NewTask{Title: "the guest's", Assignee: "open", Conversation: "team"}))
	if turn := r.waiting(open)[0]; turn.PersonID != guest.ID {
		t.Errorf("the turn runs for %s", turn.PersonID)
	}
	wantCode(t, api.CodeForbidden, errOf(open.ChangeTask(ctx, task.ID, handTo("closed"))))
	r.wantNone(closed)
	wantCode(t, api.CodeNotFound, errOf(open.Task(ctx, private.ID)), errOf(open.Schedule(ctx, nightly.ID)), errOf(guest.Schedule(ctx, nightly.ID)))
	if tasks := must(open.Tasks(ctx, client.TaskFilter{})).Tasks; len(tasks) != 1 {
		t.Errorf("in the guest's turn the agent sees %+v", tasks)
	}

	schedule := must(open.CreateSchedule(ctx, api.NewSchedule{Text: "again", At: "1ms"}))
	wantCode(t, api.CodeForbidden, errOf(guest.ApproveSchedule(ctx, schedule.ID)))
	if request := must(open.RequestReview(ctx, api.NewReviewRequest{Summary: "look"})); request.Reviewer.ID != guest.ID {
		t.Errorf("it asked %s", request.Reviewer.Name)
	}
	r.wantOne(open)
	must(r.admin.ApproveSchedule(ctx, schedule.ID))
	r.run(r.work)
	r.awaitEnd(schedule.ID)
	if turn := r.waiting(open)[0]; turn.PersonID != guest.ID {
		t.Errorf("the owner's yes made it run for %s", turn.PersonID)
	}

	schedule = must(guest.CreateSchedule(ctx, api.NewSchedule{Agent: "open", Text: "later", Cron: "@daily"}))
	must(r.chat.CloseAgent(ctx, r.admin.Actor, "open", "guest"))
	if schedule = must(guest.Schedule(ctx, schedule.ID)); schedule.Status != api.ScheduleCancelled || len(must(guest.Inbox(ctx)).ReviewRequests) != 0 {
		t.Errorf("the agent was closed, and the guest's schedule is %s", schedule.Status)
	}
	must(r.chat.OpenAgent(ctx, r.admin.Actor, "open", api.Everyone, api.AccessTalk))
	must(r.admin.RemoveMember(ctx, "team", "guest"))
	schedule = must(guest.CreateSchedule(ctx, api.NewSchedule{Agent: "open", Text: "later", Cron: "@daily"}))
	must(r.chat.RemovePerson(ctx, r.admin.Actor, "guest"))
	if schedule = must(r.admin.Schedule(ctx, schedule.ID)); schedule.Status != api.ScheduleCancelled {
		t.Errorf("a removed member's schedule is %s", schedule.Status)
	}
}
