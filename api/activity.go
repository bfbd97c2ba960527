package api

import "time"

// MachineActivity is how a machine is connected now, and how its recent requests went.
type MachineActivity struct {
	Machine  Machine         `json:"machine"`
	Requests []RequestTiming `json:"requests" nullable:"false" doc:"The latest 256 of the last 15 minutes, oldest first."`
}

// RequestTiming is one request that a machine answered.
type RequestTiming struct {
	Time     time.Time `json:"time" doc:"When its answer began."`
	Endpoint string    `json:"endpoint" example:"workspace.read"`
	Link     string    `json:"link" enum:"warm,demand,reused,session"`
	Carrier  string    `json:"carrier" enum:"quic,websocket,http2"`
	Assign   float64   `json:"assign_ms" doc:"From its arrival at the server until the daemon accepted it."`
	Latency  float64   `json:"latency_ms" doc:"From its arrival until its answer began. A body may take longer."`
}
