package claude

import (
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/outputtest"
)

func FuzzOutput(f *testing.F) {
	outputtest.Fuzz(f, outputtest.Reader{
		Begin: func(host *agent.Host, child *agent.Child) (func([]byte), func()) {
			s := newSession(host)
			s.turn = &turn{prompt: "p", begun: make(chan struct{}), result: make(chan error, 1)}
			return func(line []byte) { s.onLine(child, line) }, s.Close
		},
		Sound: `{"type":"stream_event","event":{"delta":{"text":"` + outputtest.Word + `"}}}`,
	},
		`{"type":"command_lifecycle","state":"started","command_uuid":"p"}
{"type":"command_lifecycle","state":"started"}
{"type":"result","is_error":true,"errors":["x"],"model_usage_since_last_result":{"m":{"inputTokens":-1,"outputTokens":2}}}`,
		`{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}},{"text":"\u0000"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"out"}]}}`,
		`{"type":"system","subtype":"api_retry","error_status":401}`,
		`{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"Edit","input":{"file_path":"a","old_string":"b","new_string":"c"},"permission_suggestions":[{},null]}}`,
		`{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":{"questions":[{"question":"q","options":[{"label":"a"}]}]}}}
{"type":"control_request","request_id":"2","request":{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":null}}
{"type":"control_cancel_request","request_id":"1"}`,
	)
}
