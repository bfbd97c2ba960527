package codex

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
			s.conn, s.thread, s.run = jsonrpc.Conn{Child: child}, "t", &run{begun: make(chan struct{}), result: make(chan error, 1)}
			return func(line []byte) {
				var message jsonrpc.Message
				if json.Unmarshal(line, &message) == nil {
					s.onMessage(s.conn, message)
				}
			}, s.Close
		},
		Sound: `{"method":"item/agentMessage/delta","params":{"threadId":"t","delta":"` + outputtest.Word + `"}}`,
	},
		`{"method":"turn/started","params":{"threadId":"t"}}
{"method":"thread/tokenUsage/updated","params":{"threadId":"t","tokenUsage":{"last":{"inputTokens":1,"cachedInputTokens":2},"total":{"outputTokens":3}}}}
{"method":"turn/completed","params":{"threadId":"t","turn":{"error":{"message":"m","codexErrorInfo":"unauthorized"}}}}`,
		`{"method":"item/started","params":{"item":{"type":"fileChange","id":"i","changes":[{"path":"a","kind":{"type":"add"},"diff":"b"}]}}}
{"id":1,"method":"item/fileChange/requestApproval","params":{"itemId":"i"}}
{"method":"item/completed","params":{"item":{"id":"i","status":"failed"}}}`,
		`{"id":1,"method":"item/commandExecution/requestApproval","params":{"command":"ls"}}
{"method":"serverRequest/resolved","params":{"requestId":1}}`,
		`{"id":1,"method":"item/tool/requestUserInput","params":{"questions":[{"id":"q","question":"q","options":[{"label":"a"}]}]}}`,
		`{"id":1,"method":"mcpServer/elicitation/request","params":{"serverName":"s","_meta":{"codex_approval_kind":"mcp_tool_call"}}}`,
	)
}
