//go:build release && linux

package release

import (
	"archive/zip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agentteam/agentteam/internal/release"
)

var (
	checkout = must(filepath.Abs("../.."))
	siteDir  = filepath.Join(checkout, "dist/site")
)

// served serves the site on loopback, with the version and the key that its installer has.
func served(t *testing.T) (site release.Site, version string) {
	installer, err := os.ReadFile(filepath.Join(siteDir, "install.sh"))
	if err != nil {
		t.Fatal(`run "make release" first:`, err)
	}
	stamp := regexp.MustCompile(`version='(.*)'\s+key='(.*)'`).FindStringSubmatch(string(installer))
	server := httptest.NewServer(http.FileServer(http.Dir(siteDir)))
	t.Cleanup(server.Close)
	t.Setenv("AGENTTEAM_HOME", t.TempDir())
	return release.Site{Address: server.URL, Key: release.Key(stamp[2]), Client: server.Client()}, stamp[1]
}

func ownPackage(version, extension string) string {
	return filepath.Join(siteDir, version, "agentteam_"+version+"_linux_"+runtime.GOARCH+extension)
}

func TestEveryPackageIsListedAndHasItsProgramAndRuntime(t *testing.T) {
	_, version := served(t)
	t.Chdir(filepath.Join(siteDir, version))
	run(t, "sha256sum", "--check", "--ignore-missing", "checksums.txt")
	var manifest release.Manifest
	check(t, json.Unmarshal(must(os.ReadFile("manifest.json")), &manifest))
	var listed []string
	for _, p := range manifest.Packages {
		path, listing, suffix := filepath.Join(siteDir, p.Path), "", "\n"
		switch {
		case p.Kind == "deb":
			listing = run(t, "dpkg-deb", "--contents", path)
		case p.Kind != "archive":
			continue
		case p.OS == "windows":
			archive := must(zip.OpenReader(path))
			for _, file := range archive.File {
				listing += file.Name + "\n"
			}
			suffix = ".exe\n"
			check(t, archive.Close())
		default:
			listing = run(t, "tar", "-tzf", path)
		}
		has(t, listing, "agentteam/agentteam"+suffix, "agentteam/runtimes/opencode/opencode"+suffix, "opencode/LICENSE", "third-party-licences.txt", "docs/server.md")
		listed = append(listed, filepath.Base(path))
	}
	if built := must(filepath.Glob("agentteam_*")); len(built) != 8 || !slices.Equal(built, listed) {
		t.Errorf("%q were built, and %q are listed", built, listed)
	}
}

func TestInstallerAndArchive(t *testing.T) {
	site, version := served(t)
	prefix := t.TempDir()
	install := []string{"sh", filepath.Join(siteDir, "install.sh"), "--prefix", prefix, "--from", site.Address}
	has(t, run(t, install...), "Installed AgentTeam "+version)
	has(t, run(t, install...), "is the newest version")
	doesItsJob(t, filepath.Join(prefix, "bin/agentteam"), "builtin")
}

func TestAnOlderBuildUpdatesToIt(t *testing.T) {
	site, version := served(t)
	program := filepath.Join(t.TempDir(), "agentteam")
	linked := "-s -w -X main.version=0.0.1 -X main.releaseKey=" + string(site.Key) + " -X main.releaseAddress=" + site.Address
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-tags", "grpcnotrace", "-ldflags", linked, "-o", program, checkout+"/cmd/agentteam")
	has(t, run(t, program, "update"), "Updated from 0.0.1 to "+version)
	has(t, run(t, program, "--version"), version)
	run(t, "cmp", filepath.Join(program, "../runtimes/opencode/opencode"), checkout+"/.tools/opencode/linux_"+runtime.GOARCH+"/opencode")
}

func TestDebianPackage(t *testing.T) {
	site, version := served(t)
	root := t.TempDir()
	run(t, "dpkg-deb", "--extract", ownPackage(version, ".deb"), root)
	program := filepath.Join(root, must(os.Readlink(filepath.Join(root, "usr/bin/agentteam"))))
	refusal, _ := exec.Command(program, "update", "--from", site.Address).CombinedOutput()
	has(t, string(refusal), "belongs to a package", "apt install")

	unit := filepath.Join(root, "usr/lib/systemd/system/agentteam-server.service")
	check(t, os.WriteFile(unit, []byte(strings.Replace(string(must(os.ReadFile(unit))), "/usr/bin/agentteam", program, 1)), 0o600))
	check(t, os.Chmod(unit, 0o644))
	if complaints := run(t, "systemd-analyze", "verify", "--man=no", unit); strings.Contains(complaints, "agentteam-server") {
		t.Error(complaints)
	}
	report := strings.TrimSpace(run(t, "systemd-analyze", "security", "--offline=yes", "--threshold=20", unit))
	t.Log(report[strings.LastIndex(report, "\n")+1:])
	doesItsJob(t, program, "builtin")
}

func TestMakeInstallFromAClone(t *testing.T) {
	clone, prefix := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	run(t, "git", "clone", "-q", "file://"+checkout, clone)
	// Without paths in it, the build cache serves a clone too.
	t.Setenv("GOFLAGS", strings.TrimSpace(run(t, "go", "env", "GOFLAGS"))+" -trimpath")
	run(t, "make", "-C", clone, "install", "PREFIX="+prefix)
	check(t, os.RemoveAll(clone))
	doesItsJob(t, filepath.Join(prefix, "bin/agentteam"), "scripted")
}

func TestElectronConfigMatchesItsSchema(t *testing.T) {
	version := regexp.MustCompile(`builder=(\S+)`).FindSubmatch(must(os.ReadFile(checkout + "/packaging/desktop.sh")))[1]
	t.Chdir(t.TempDir())
	tarball := strings.TrimSpace(run(t, "npm", "pack", "--silent", "app-builder-lib@"+string(version)))
	var schema jsonschema.Schema
	check(t, json.Unmarshal([]byte(run(t, "tar", "-xzOf", tarball, "package/scheme.json")), &schema))
	var config map[string]any
	check(t, json.Unmarshal(must(yaml.YAMLToJSON(must(os.ReadFile(checkout+"/packaging/electron-builder.yaml")))), &config))
	resolved := must(schema.Resolve(nil))
	check(t, resolved.Validate(config))
	if config["misspelt"] = true; resolved.Validate(config) == nil {
		t.Error("the schema accepts anything")
	}
}
