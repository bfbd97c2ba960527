package httpapi

import (
	"fmt"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2/queryparam"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/session/remote"
)

type fileReply = elastic.Reply[endpoint.ReadOutput]

var (
	sizeHeader   = http.CanonicalHeaderKey(api.SizeHeader)
	acceptRanges = []string{"bytes"}
	// A file is someone's data, so nothing in it may run, load or act as our origin.
	sandbox = []string{"sandbox; default-src 'none'; style-src 'unsafe-inline'"}

	errNotThatVersion = remote.Errorf(api.CodePreconditionFailed, "The file is no longer the version that If-Match names. Read it again.")
	errBeyondEnd      = remote.Errorf(remote.CodeBadRange, "The range starts at or after the end of the file.")
)

// addFiles goes around huma's reflection, because this is the busiest route.
func (s *service) addFiles() {
	s.mux.HandleFunc("GET "+folderPath+"/files/{path...}", s.serveFile)
	s.mux.HandleFunc("GET "+folderPath+"/files", s.serveFile) // else the mux would redirect
	s.describeFiles()
}

func (s *service) serveFile(w http.ResponseWriter, r *http.Request) {
	download, err := wantsDownload(r)
	if err != nil {
		s.fail(w, err)
		return
	}
	reply, ranged, err := s.readFile(r, download)
	if reply.Body != nil {
		defer reply.Body.Close()
	}
	header := w.Header()
	switch {
	case err != nil:
	case failsIfMatch(r, reply.Validator):
		err = errNotThatVersion
	case reply.Unchanged || r.Header.Get("If-None-Match") == "*":
		header["Etag"] = []string{heldETag(r, reply.Validator)}
		w.WriteHeader(http.StatusNotModified)
	case r.Method == http.MethodHead:
		setFileHeaders(header, r, reply, download)
		header["Content-Length"] = header[sizeHeader]
	case reply.Body == nil || reply.Length < 0:
		err = remote.Errorf(remote.CodeProtocol, "The machine answered without the file. Update its daemon.")
	case ranged && reply.Length == 0 && reply.Size > 0:
		err = errBeyondEnd
	default:
		err = sendBody(w, reply.Body, reply.Length, func() int {
			setFileHeaders(header, r, reply, download)
			if !ranged || reply.Size == 0 {
				return http.StatusOK
			}
			header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", reply.Offset, reply.Offset+reply.Length-1, reply.Size))
			return http.StatusPartialContent
		})
	}
	if err != nil {
		if remote.CodeOf(err) == remote.CodeBadRange {
			header.Set("Content-Range", fmt.Sprintf("bytes */%d", reply.Size))
		}
		s.fail(w, err)
	}
}

func (s *service) readFile(r *http.Request, download bool) (reply fileReply, ranged bool, err error) {
	at := MachineParams{Workspace: r.PathValue("workspace"), Machine: r.PathValue("machine")}
	in := endpoint.ReadInput{Folder: r.PathValue("folder"), Path: r.PathValue("path")}
	selection, ranged := selectionOf(r)
	reply, err = call(r.Context(), s, at, endpoint.WorkspaceRead, in, elastic.Options{Bulk: download, Selection: selection})
	if selection.Validator == "" || remote.CodeOf(err) != remote.CodeChanged {
		return reply, ranged, err
	}
	// If-Range did not hold, so the client wants all of the new version.
	reply, err = call(r.Context(), s, at, endpoint.WorkspaceRead, in, elastic.Options{Bulk: download, Selection: remote.Selection{Unless: selection.Unless}})
	return reply, false, err
}

func wantsDownload(r *http.Request) (bool, error) {
	value := queryparam.Get(r.URL.RawQuery, "download")
	if value == "" {
		return false, nil
	}
	download, err := strconv.ParseBool(value)
	if err != nil {
		return false, remote.Errorf(remote.CodeBadRequest, "download must be 1 or 0.")
	}
	return download, nil
}

func setFileHeaders(header http.Header, r *http.Request, reply fileReply, download bool) {
	name := path.Base(r.PathValue("path"))
	values := []string{
		etagOf(reply.Validator), timeOf(reply.Output.Modified).Format(http.TimeFormat),
		strconv.FormatInt(reply.Size, 10), mediaType(name),
	}
	for i, key := range [...]string{"Etag", "Last-Modified", sizeHeader, "Content-Type"} {
		header[key] = values[i : i+1 : i+1]
	}
	header["Accept-Ranges"], header["Content-Security-Policy"] = acceptRanges, sandbox
	if download {
		header.Set(api.ModeHeader, fmt.Sprintf("%04o", reply.Output.Mode))
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": strings.ToValidUTF8(name, "_")}))
	}
}

// mediaType names only what a browser shows without running it. The system's own
// table would make scripts of our origin out of users' files, and differs by host.
func mediaType(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".png", ".gif", ".webp", ".avif", ".jpeg":
		return "image/" + extension[1:]
	case ".jpg":
		return "image/jpeg"
	case ".svg":
		return "image/svg+xml"
	case ".mp4", ".webm":
		return "video/" + extension[1:]
	case ".pdf":
		return "application/pdf"
	}
	return "application/octet-stream"
}
