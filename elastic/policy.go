package elastic

import "time"

// Policy holds the pool's numbers. They are for programs and tests: no user of the
// product has to choose them.
type Policy struct {
	// ActiveTTL is how long a person counts as active after their last request.
	ActiveTTL time.Duration
	// IdleFloor is how many warm links are kept idle for an active person.
	IdleFloor int
	// MaxWarm counts busy warm links too.
	MaxWarm int
	// MaxLinks bounds one machine's grants and links, warm and demand together.
	MaxLinks int

	DialTimeout time.Duration
	WarmIdle    time.Duration
	DemandIdle  time.Duration
	MaxAge      time.Duration

	CooldownBase time.Duration
	CooldownMax  time.Duration
	// Jitter is the most that is added to a cooldown, as a share of it.
	Jitter float64
}

// DefaultPolicy returns the numbers that the product runs with.
func DefaultPolicy() Policy {
	return Policy{
		ActiveTTL:    75 * time.Second,
		IdleFloor:    1,
		MaxWarm:      2,
		MaxLinks:     8,
		DialTimeout:  10 * time.Second,
		WarmIdle:     90 * time.Second,
		DemandIdle:   5 * time.Second,
		MaxAge:       10 * time.Minute,
		CooldownBase: 5 * time.Second,
		CooldownMax:  time.Minute,
		Jitter:       0.2,
	}
}

// maxBulk is how many demand links reads may occupy. It leaves the warm links
// their places, and one for a mutation.
func (p Policy) maxBulk() int { return max(1, p.MaxLinks-p.MaxWarm-1) }
