package auth

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	historyLifetime = 365 * 24 * time.Hour
	// maxPending is how many entries may wait before a request has to write them itself.
	maxPending = 1024
	maxText    = 1024
)

// Scope says who reads an entry besides the person who acted and the one it was done to.
type Scope int

const (
	// Private has no other readers: owning a workspace or running the server gives no
	// view of what happens on a member's machine or in their conversations.
	Private Scope = iota
	// OfWorkspace is about who belongs to a workspace, and is for its owners.
	OfWorkspace
	// OfServer is a sign-in, or something done to the whole server, and is for administrators.
	OfServer
)

// Readers that are a group. The others are users' IDs, and within a workspace all have its ID before them.
const (
	owners         = "owners"
	administrators = "administrators"
)

// Record is an entry that is being made.
type Record struct {
	api.AuditEntry
	From  netip.Addr
	Scope Scope
	// Workspace is a name or an ID, or empty for what is done to an account.
	Workspace string
	// Subject is the ID of the person it was done to. The default is the owner of the machine that Target is on.
	Subject string
	// Certain keeps an anonymous refusal even when there are too many of them.
	Certain bool

	person string
}

// RecordKey finds a request's *[Record] in its context.
type RecordKey struct{}

func recordOf(ctx context.Context) *Record {
	if record, ok := ctx.Value(RecordKey{}).(*Record); ok && record != nil {
		return record
	}
	return &Record{}
}

// Detail adds to a request's audit entry what its route does not say, such as a verdict or
// whom something was opened to. It must be no secret and no one's content.
func Detail(ctx context.Context, text string) { recordOf(ctx).Detail = text }

// By says who acts.
func (r *Record) By(caller Caller) {
	if agent := caller.Agent; agent != nil {
		r.Actor, r.person = &agent.Member, agent.Person
	} else {
		r.Actor, r.person, r.Credential = &api.Member{Kind: api.MemberPerson, ID: caller.User.ID, Name: caller.User.Name}, caller.User.ID, caller.Credential
	}
}

// trail gathers entries, so that a change does not wait for a second commit.
type trail struct {
	writing sync.Mutex

	mu      sync.Mutex
	pending []Record
}

// Audit adds an entry to the trail.
func (a *Authority) Audit(ctx context.Context, r Record) {
	g := a.guesses
	if r.Actor == nil && !r.Certain && g.take(charge{g.noise, networkOf(r.From)}, charge{g.allNoise, ""}) > 0 {
		return
	}
	now := time.Now()
	r.ID, r.Time = store.AuditID(now), now.UTC().Truncate(time.Millisecond)
	r.Target, r.Detail = strings.Clone(r.Target[:min(len(r.Target), maxText)]), api.CleanText(r.Detail[:min(len(r.Detail), maxText)])
	a.trail.mu.Lock()
	a.trail.pending = append(a.trail.pending, r)
	full := len(a.trail.pending) >= maxPending
	a.trail.mu.Unlock()
	if full {
		_ = a.FlushAudit(context.WithoutCancel(ctx)) // Run reports a failing database.
	}
}

// FlushAudit writes the entries that wait. If that fails, the newest wait on.
func (a *Authority) FlushAudit(ctx context.Context) error {
	t := &a.trail
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	batch := t.pending
	t.pending = nil
	t.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	err := a.writeAudit(ctx, batch)
	if err != nil {
		t.mu.Lock()
		t.pending = append(batch[max(0, len(batch)-maxPending):], t.pending...)
		t.mu.Unlock()
	}
	return err
}

func (a *Authority) writeAudit(ctx context.Context, batch []Record) error {
	copies := make([]map[string]api.AuditEntry, len(batch))
	for i, record := range batch {
		var err error
		if copies[i], err = record.byReader(a.store.View(ctx)); err != nil {
			return err
		}
	}
	return a.store.Change(ctx, func(tx *store.Tx) error {
		for _, byReader := range copies {
			for reader, entry := range byReader {
				if err := tx.AddAudit(reader, entry); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// byReader decides who reads a record, and what they see of it.
func (r Record) byReader(v store.View) (map[string]api.AuditEntry, error) {
	var workspace string
	var err error
	if r.Workspace != "" {
		workspace, err = v.WorkspaceID(r.Workspace)
	}
	if collection, rest, _ := strings.Cut(r.Target, "/"); workspace != "" && r.Subject == "" {
		ref, _, _ := strings.Cut(rest, "/")
		ref, _ = url.PathUnescape(ref)
		r.Subject, err = v.MachineOwner(workspace, collection, strings.TrimPrefix(ref, "@"))
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	others, own := r.AuditEntry, r.AuditEntry
	if r.From.IsValid() {
		own.Address = r.From.String()
	}
	copies := map[string]api.AuditEntry{}
	if r.Scope == OfServer {
		others, copies[administrators] = own, own
	} else if r.Scope == OfWorkspace && workspace != "" {
		copies[workspace+owners] = others
	}
	if r.Subject != "" {
		copies[workspace+r.Subject] = others
	}
	if r.person != "" {
		copies[workspace+r.person] = own
	}
	return copies, nil
}

var auditCursor = regexp.MustCompile(`^[0-9a-f]{24}$`)

// ReadAudit gives a page of what the caller may read of a workspace and, unless their
// token is for that workspace alone, of their account and the server.
func (a *Authority) ReadAudit(ctx context.Context, caller Caller, actor Actor, cursor string, limit int) (api.Audit, error) {
	if caller.Agent != nil {
		return api.Audit{}, ErrAgent
	}
	if cursor = cmp.Or(cursor, strings.Repeat("f", 24)); !auditCursor.MatchString(cursor) {
		return api.Audit{}, remote.Errorf(remote.CodeBadRequest, "The cursor is not one that this route gave. Pass the next of the page before.")
	}
	v := a.store.View(ctx)
	self, err := memberOf(v, actor, actor.ID)
	if err = cmp.Or(err, a.FlushAudit(ctx)); err != nil {
		return api.Audit{}, err
	}
	page := api.Audit{Entries: []api.AuditEntry{}}
	for _, source := range []struct {
		reader string
		open   bool
	}{
		{actor.Workspace + actor.ID, true},
		{actor.Workspace + owners, self.Role == api.RoleOwner},
		{actor.ID, caller.only.ID == ""},
		{administrators, caller.only.ID == "" && caller.User.Admin},
	} {
		if source.open {
			entries, err := v.Audit(source.reader, cursor, limit+1)
			if err != nil {
				return page, err
			}
			page.Entries = append(page.Entries, entries...)
		}
	}
	// Of an entry's copies the caller's own comes first, and stays.
	slices.SortStableFunc(page.Entries, func(x, y api.AuditEntry) int { return strings.Compare(y.ID, x.ID) })
	page.Entries = slices.CompactFunc(page.Entries, func(x, y api.AuditEntry) bool { return x.ID == y.ID })
	if len(page.Entries) > limit {
		page.Entries, page.Next = page.Entries[:limit], page.Entries[limit-1].ID
	}
	return page, nil
}
