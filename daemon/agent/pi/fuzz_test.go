package pi

import (
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/outputtest"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

func FuzzOutput(f *testing.F) {
	outputtest.Fuzz(f, outputtest.Reader{
		Begin: func(host *agent.Host, child *agent.Child) (func([]byte), func()) {
			s := &session{host: host, gate: permit.New(host), settled: make(chan error, 1)}
			return func(line []byte) { s.handle(child, line) }, s.Close
		},
		Sound: `{"type":"message_update","assistantMessageEvent":{"type":"text_delta","delta":"` + outputtest.Word + `"}}`,
	},
		`{"type":"tool_execution_start","toolCallId":"t","toolName":"bash","args":{"command":"ls"}}
{"type":"tool_execution_end","toolCallId":"t","result":{"content":[{"text":"\u0000"}]}}`,
		`{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"401","usage":{"input":1,"output":-1}}}
{"type":"agent_settled"}`,
		`{"type":"extension_ui_request","id":"1","method":"select","title":"q","options":["a"],"timeout":1}`,
		`{"type":"extension_ui_request","method":"input","title":"agentteam:request","placeholder":"{\"tool\":\"edit\",\"change\":{\"path\":\"a\",\"after\":\"b\"}}"}`,
	)
}
