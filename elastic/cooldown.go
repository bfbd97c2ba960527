package elastic

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
)

// dialFailures are the endings that count toward a cooldown: each says that the
// next grant would probably fail too. An idle timeout, an old link, a drain, a new
// session, a full pool and the emergency disable are the pool working as it should.
// Counting those would leave a healthy machine cold.
var dialFailures = []grant.Reason{
	grant.ConnectTimeout, grant.TokenRejected, grant.SendOpenFailed, grant.DialFailed,
	grant.ProtocolMismatch, grant.RegistryMismatch, grant.NodeMismatch, grant.UnknownLink,
}

func isDialFailure(why string) bool { return slices.Contains(dialFailures, grant.Reason(why)) }

// failed is for a closed link. One that breaks as soon as it connects is as good as
// one that never did.
func (l *link) failed() bool {
	return isDialFailure(l.why) || l.why == whyBroken && time.Since(l.connected) < 2*time.Second
}

// cooldown keeps a machine that cannot open links from being asked all the time. It
// has no timer: it simply stops saying no.
type cooldown struct {
	failures int
	until    time.Time
}

func (c *cooldown) active() bool { return time.Now().Before(c.until) }

func (c *cooldown) fail(policy Policy) {
	delay := min(policy.CooldownMax, policy.CooldownBase<<min(c.failures, 16))
	c.until = time.Now().Add(delay + time.Duration(rand.Float64()*policy.Jitter*float64(delay)))
	c.failures++
}
