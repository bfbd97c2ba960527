package elastic

import (
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

type warmEvent string

const (
	eventEligible          warmEvent = "eligible"
	eventLeaseRefreshed    warmEvent = "lease_refreshed"
	eventExists            warmEvent = "exists"
	eventGrantCreated      warmEvent = "grant_created"
	eventConnected         warmEvent = "connected"
	eventCooldown          warmEvent = "cooldown"
	eventSkippedCapacity   warmEvent = "skipped_capacity"
	eventSkippedWarmCap    warmEvent = "skipped_warm_cap"
	eventSkippedBackground warmEvent = "skipped_background"
	eventSkippedIneligible warmEvent = "skipped_ineligible"
	eventDrained           warmEvent = "drained"
	eventClosed            warmEvent = "closed"
)

// Why a request did not get the link that it would have liked.
const (
	whyNoCapability = "no_capability"
	whyNoEndpoints  = "no_warm_endpoints"
	whyCapacity     = "capacity"
	whyLinkFailed   = "link_failed"
	whyResumed      = "resumed"
)

// What an assignment is to its request.
const (
	roleMain  = "main"
	roleHedge = "hedge"
	roleLane  = "lane"
)

const none = "none"

// labels are those of one measurement. An empty one is left out.
type labels struct {
	endpoint, link, carrier, result, origin, role string
	event, profile, reason, purpose, phase        string
}

func (l labels) attributes(allowed map[attribute.Key][]string) attribute.Set {
	var list []attribute.KeyValue
	for key, value := range map[attribute.Key]string{
		"endpoint": l.endpoint, "link": l.link, "carrier": l.carrier, "result": l.result, "origin": l.origin, "role": l.role,
		"warm_event": l.event, "profile": l.profile, "reason": l.reason, "purpose": l.purpose, "phase": l.phase,
	} {
		switch {
		case slices.Contains(allowed[key], value):
			list = append(list, key.String(value))
		case value != "":
			list = append(list, key.String("unknown"))
		}
	}
	return attribute.NewSet(list...)
}

// transportResults get a label each. An endpoint's own codes share one.
var transportResults = []remote.Code{
	remote.CodeMachineOffline, remote.CodeMachineBusy, remote.CodeOutcomeUnknown, remote.CodeElasticUnavailable,
	remote.CodeLinkFailed, remote.CodeUnsupported, remote.CodeNotAllowed, remote.CodeTooLarge, remote.CodeDeadline,
	remote.CodeCancelled, remote.CodeChanged, remote.CodeBadRange, remote.CodeBadRequest, remote.CodeProtocol, remote.CodeInternal,
}

func resultOf(err error) string {
	switch code := remote.CodeOf(err); {
	case err == nil:
		return "ok"
	case slices.Contains(transportResults, code):
		return strings.ToLower(string(code))
	}
	return "endpoint_error"
}

func allowlists(descriptors []remote.Descriptor) map[attribute.Key][]string {
	allowed := map[attribute.Key][]string{
		"link":    texts(Warm, Demand, Reused, Session, none),
		"carrier": texts(quictransport.QUIC, quictransport.WebSocket, quictransport.HTTP2, none),
		"result":  {"ok", "endpoint_error"},
		"origin":  texts(remote.OriginBackground, remote.OriginUserInteractive, remote.OriginSystemInternal),
		"role":    {roleMain, roleHedge, roleLane},
		"warm_event": texts(eventEligible, eventLeaseRefreshed, eventExists, eventGrantCreated, eventConnected, eventCooldown,
			eventSkippedCapacity, eventSkippedWarmCap, eventSkippedBackground, eventSkippedIneligible, eventDrained, eventClosed),
		"profile": {remote.DefaultProfile},
		"reason": slices.Concat(texts(dialFailures...), texts(remote.CauseWebAPI, remote.CauseTask, remote.CauseService), []string{
			none, whyIdle, whyMaxAge, whyLeaseExpired, whyDisabled, whyReplaced, whySessionEnded, whySlotNeeded, whyUnsettled,
			whyBroken, whyShutdown, whyNoCapability, whyNoEndpoints, whyCapacity, whyLinkFailed, whyResumed,
		}),
		"purpose": texts(grant.Warm, grant.Demand),
		"phase":   texts(phaseGrantCreated, phaseConnecting, phaseIdle, phaseAssigned, phaseDraining),
	}
	for _, code := range transportResults {
		allowed["result"] = append(allowed["result"], strings.ToLower(string(code)))
	}
	for _, d := range descriptors {
		allowed["endpoint"] = append(allowed["endpoint"], d.ID)
	}
	return allowed
}

func texts[S ~string](values ...S) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}
