// Command openapi prints the OpenAPI documents of the server and of the daemon's
// local API as one JSON object. The web app's types are made from it.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/localapi"
	"github.com/agentteam/agentteam/server/httpapi"
)

func main() {
	server := httptest.NewRecorder()
	httpapi.New(httpapi.Config{}).ServeHTTP(server, httptest.NewRequest(http.MethodGet, api.Prefix+"/openapi.json", nil))
	err := json.NewEncoder(os.Stdout).Encode(map[string]any{
		"server": json.RawMessage(server.Body.Bytes()),
		"local":  gateway.OpenAPI("", new(localapi.Machine).Routes),
	})
	if err != nil {
		log.Fatal(err)
	}
}
