package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

func planDirectory(network) ([]report.Column, []report.Target) {
	return localColumns(), []report.Target{{Column: ratioColumn, Factor: 1.5, Part: firstPart}, {Column: ratioColumn, Factor: 0.5, Part: laterPart}}
}

func measureDirectory(ctx context.Context, t *trial) error {
	f, err := t.share(ctx, "directory")
	if err != nil {
		return err
	}
	made := 0
	// A new entry before each first page keeps the daemon from using what it remembers.
	add := func() error {
		made++
		return os.WriteFile(filepath.Join(f.dir, fmt.Sprintf("%08x.jpg", uint32(made)*2654435761)), nil, 0o644)
	}
	for made < directoryEntries && err == nil {
		err = add()
	}
	var tree api.Tree
	page := func(cursor string) error {
		var body bytes.Buffer
		url := strings.Replace(t.machines[0].FileURL(""), rig.FolderName+"/files/", f.at.Folder+"/tree?cursor="+cursor, 1)
		if _, err := t.client.Get(ctx, url, nil, &body); err != nil {
			return err
		}
		if err := json.Unmarshal(body.Bytes(), &tree); err != nil || len(tree.Entries) == endpoint.DefaultPageSize {
			return err
		}
		return fmt.Errorf("a page has %d entries", len(tree.Entries))
	}
	ls := func() error { return f.run(ctx, "ls", ".") }
	if err == nil {
		err = t.race(ctx, firstPart, add, func() error { return page("") }, ls)
	}
	if err != nil {
		return err
	}
	return t.race(ctx, laterPart, nil, func() error { return page(tree.Next) }, ls)
}
