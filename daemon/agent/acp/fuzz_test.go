package acp

import (
	"encoding/json"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
	"github.com/agentteam/agentteam/daemon/agent/outputtest"
)

func FuzzOutput(f *testing.F) {
	outputtest.Fuzz(f, outputtest.Reader{
		Begin: func(host *agent.Host, child *agent.Child) (func([]byte), func()) {
			s := newSession(host)
			s.conn, s.turn = jsonrpc.Conn{Child: child}, host.Context()
			return func(line []byte) {
				var message jsonrpc.Message
				if json.Unmarshal(line, &message) == nil {
					s.handle(s.conn, message)
				}
			}, s.Close
		},
		Sound: `{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"` + outputtest.Word + `"}}}}`,
	},
		`{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"t","kind":"execute","rawInput":{"command":"ls"}}}}
{"id":1,"method":"session/request_permission","params":{"toolCall":{"toolCallId":"t"},"options":[{"kind":"allow_once","optionId":"o"}]}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed","content":[{"content":{"text":"\u0000"}}]}}}`,
		`{"id":1,"method":"session/request_permission","params":{"toolCall":{"kind":"edit","content":[{"type":"diff","path":"a","oldText":"b","newText":"c"}]}}}`,
		`{"id":1,"method":"elicitation/create","params":{"mode":"form","message":"m","requestedSchema":{"properties":{"a":{"type":"string","enum":["b"]},"c":null}}}}`,
		`{"method":"session/update","params":{"update":{"sessionUpdate":"config_option_update","configOptions":[{"id":"mode","category":"mode","currentValue":"plan"}]}}}`,
	)
}
