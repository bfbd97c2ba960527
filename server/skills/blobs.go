package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

// blobs has a directory for each workspace, and there one file of JSON for each
// version. No path that a person supplied is ever a path on the server.
type blobs string

func openBlobs(dir string) (blobs, error) {
	dir = filepath.Join(dir, "skills")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("make the directory for skills: %w", err)
	}
	return blobs(dir), os.WriteFile(filepath.Join(dir, endpoint.PrivateMarker), nil, 0o600)
}

// read asks for the version again if its file is gone, as after a change in between.
func (b blobs) read(workspace string, current func() (version string, err error)) (folder api.SkillFolder, err error) {
	for tried := ""; ; {
		version, err := current()
		if err != nil {
			return folder, err
		}
		text, err := os.ReadFile(filepath.Join(string(b), workspace, version))
		if err == nil {
			err = json.Unmarshal(text, &folder)
		}
		if !errors.Is(err, fs.ErrNotExist) || version == tried {
			return folder, err
		}
		tried = version
	}
}

// write must run in the workspace's transaction.
func (b blobs) write(workspace string, folder api.SkillFolder) error {
	dir := filepath.Join(string(b), workspace)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(folder), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), filepath.Join(dir, folder.Version)); err != nil {
		return err
	}
	if entries, err := os.Open(dir); err == nil {
		_ = entries.Sync() // Windows cannot, and has no need to.
		return entries.Close()
	}
	return err
}

// keepOnly must run in the workspace's transaction.
func (b blobs) keepOnly(workspace string, versions []string) error {
	slices.Sort(versions)
	dir := filepath.Join(string(b), workspace)
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if _, wanted := slices.BinarySearch(versions, file.Name()); !wanted {
			err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
		}
	}
	return err
}
