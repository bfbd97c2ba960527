package httpapi

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
)

// describeFiles puts the files route in the OpenAPI document. It takes the
// folder's parameters and the problem from the listing, which huma generated.
func (s *service) describeFiles() {
	listing := s.huma.OpenAPI().Paths[folderPath+"/tree/{path}"].Get
	var params []*huma.Param
	for _, param := range listing.Parameters {
		if param.In == "path" {
			params = append(params, param)
		}
	}
	text := &huma.Schema{Type: huma.TypeString}
	params = append(params,
		&huma.Param{Name: "download", In: "query", Schema: &huma.Schema{Type: huma.TypeBoolean}, Description: "Use a link of its own if one can be had, and have a browser save the file."},
		&huma.Param{Name: "Range", In: "header", Schema: text, Description: "One range of bytes."},
		&huma.Param{Name: "If-Range", In: "header", Schema: text, Description: "Send the range only if this is still the ETag, else the whole file."},
		&huma.Param{Name: "If-Match", In: "header", Schema: text},
		&huma.Param{Name: "If-None-Match", In: "header", Schema: text},
	)
	headers := map[string]*huma.Param{
		"ETag":          {Schema: text},
		"Server-Timing": {Schema: text, Description: "The link and carrier that were used, and how long the machine took to accept."},
		api.SizeHeader:  {Schema: &huma.Schema{Type: huma.TypeInteger}, Description: "The size of the whole file."},
	}
	bytes := map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
	add := func(method, summary string, responses map[string]*huma.Response) {
		responses["304"] = &huma.Response{Description: "The client has this version."}
		responses["default"] = listing.Responses["default"]
		s.huma.OpenAPI().AddOperation(&huma.Operation{
			OperationID: strings.ToLower(method) + "-file", Method: method, Path: folderPath + "/files/{path}",
			Summary: summary, Parameters: params, Responses: responses,
		})
	}
	add(http.MethodGet, "Read a file", map[string]*huma.Response{
		"200": {Description: "The file. If it cannot be sent whole, the connection or stream is broken off.", Headers: headers, Content: bytes},
		"206": {Description: "The range.", Headers: headers, Content: bytes},
	})
	add(http.MethodHead, "Get a file's size and ETag", map[string]*huma.Response{"200": {Description: "The file's headers.", Headers: headers}})
}
