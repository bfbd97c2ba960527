package review

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// maxCounted is how many untracked files are read for one answer. Of more, as in
// a node_modules that nobody ignored, only a page's are, and none is a rename.
const maxCounted = 5000

var errBadPage = remote.Errorf(remote.CodeBadRequest, "The cursor is not one that a page gave, or the limit is not from 1 to %d. Start again without them.", endpoint.MaxPageSize)

// item is one line of the list of changes.
type item struct {
	endpoint.ChangedFile
	notCompared bool
	// uncounted is set while the file is still to be read.
	uncounted *suspect
}

// nested reports whether s is a repository that the folder's own knows nothing of.
func (s suspect) nested() bool { return s.untracked && s.new.mode == modeSubmodule }

// relevant finds the suspects that an answer about r.path depends on. A file
// that came or went may be half of a rename whose other half is anywhere.
func (r *Review) relevant(ctx context.Context) ([]suspect, error) {
	oneSided := func(s suspect) bool { return s.old.mode == "" || s.new.mode == "" }
	found, err := r.suspects(ctx, r.path)
	if err != nil || r.path == "" {
		return found, err
	}
	if slices.ContainsFunc(found, oneSided) {
		found, err = r.suspects(ctx, "")
		return slices.DeleteFunc(found, func(s suspect) bool { return !oneSided(s) && !r.covers(s.path) }), err
	}
	if len(found) == 0 && r.to == nil {
		place, err := r.store.Folder.Resolve(r.path)
		if err == nil {
			place.Close()
		} else if remote.CodeOf(err) == endpoint.CodeNotFound {
			return nil, err
		}
	}
	return found, nil
}

// list returns the changes at or below r.path, in order.
func (r *Review) list(ctx context.Context, suspects []suspect) (items []item, err error) {
	var plain, untracked, filtered []suspect
	conflicts := map[string]suspect{}
	for _, s := range suspects {
		switch {
		case s.filtered:
			filtered = append(filtered, s)
		case s.nested():
			items = append(items, item{ChangedFile: s.describe()})
		case s.untracked && s.old.mode == "":
			untracked = append(untracked, s)
		default:
			plain = append(plain, s)
		}
		if s.conflicted {
			conflicts[s.path] = s
		}
	}
	if len(untracked) <= maxCounted {
		plain, untracked = append(plain, untracked...), nil
	}
	for i, s := range untracked {
		items = append(items, item{ChangedFile: s.describe(), uncounted: &untracked[i]})
	}
	counted, err := r.count(ctx, plain)
	if err != nil {
		return nil, err
	}
	for _, file := range counted {
		items = append(items, item{ChangedFile: file})
	}
	verdicts, err := r.judge(ctx, filtered)
	for _, s := range filtered {
		if file := s.describe(); verdicts[s.path] != same {
			file.Filtered = true
			items = append(items, item{ChangedFile: file, notCompared: verdicts[s.path] == cannotTell})
		}
	}
	items = markConflicts(items, conflicts)
	slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(items, func(it item) bool { return !r.covers(it.Path) && !r.covers(cmp.Or(it.OldPath, it.Path)) }), err
}

// markConflicts also adds those whose file is, for now, the same as the base's.
func markConflicts(items []item, conflicts map[string]suspect) []item {
	for i := range items {
		if _, conflicted := conflicts[items[i].Path]; conflicted {
			items[i].Status = endpoint.StatusConflicted
			delete(conflicts, items[i].Path)
		}
	}
	for name, s := range conflicts {
		items = append(items, item{ChangedFile: endpoint.ChangedFile{Path: name, Status: endpoint.StatusConflicted, OldMode: s.old.mode, Mode: s.new.mode}})
	}
	return items
}

func (r *Review) changes(ctx context.Context) ([]item, error) {
	suspects, err := r.relevant(ctx)
	if err != nil {
		return nil, err
	}
	return r.list(ctx, suspects)
}

// Files returns one page, after the one whose Next is from.
func (r *Review) Files(ctx context.Context, from string, limit int) (page endpoint.ChangedFiles, err error) {
	at, ok := parseCursor(from)
	if !ok || limit < 0 || limit > endpoint.MaxPageSize {
		return page, errBadPage
	}
	all, token, err := r.recall(ctx, at.token)
	if err != nil {
		return page, err
	}
	items := all[sort.Search(len(all), func(i int) bool { return all[i].Path > at.after }):]
	var uncounted []suspect
	room := 900 << 10 // of a frame
	for i, it := range items {
		if room -= len(it.Path) + len(it.OldPath) + 48; room < 0 || i == cmp.Or(limit, endpoint.DefaultPageSize) {
			if token == "" {
				token = r.keep(all)
			}
			page.Next = cursor{token, items[i-1].Path}.String()
			break
		}
		switch {
		case it.notCompared:
			page.NotCompared = append(page.NotCompared, it.Path)
		case it.uncounted != nil:
			uncounted = append(uncounted, *it.uncounted)
		default:
			page.Files = append(page.Files, it.ChangedFile)
		}
	}
	// The list may be from an earlier request, and these files are read now.
	if uncounted, err = r.screen(ctx, uncounted); err != nil {
		return page, err
	}
	counted, err := r.count(ctx, uncounted)
	page.Files = append(page.Files, counted...)
	slices.SortFunc(page.Files, func(a, b endpoint.ChangedFile) int { return strings.Compare(a.Path, b.Path) })
	return page, err
}
