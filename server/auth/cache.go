package auth

import (
	"sync"
	"time"
)

// cacheLifetime is how long a right may outlive its row in the database, where no revocation was heard of.
const cacheLifetime = time.Second

// cache keeps the database off the path of a busy caller. Other processes write
// to the database too, so it holds no refusal, which lets a new token work at
// once, and it forgets everything after cacheLifetime.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
	expires time.Time
}

func (c *cache[K, V]) get(key K, load func() (V, error)) (V, error) {
	c.mu.Lock()
	if now := time.Now(); !now.Before(c.expires) {
		c.entries, c.expires = map[K]V{}, now.Add(cacheLifetime)
	}
	// A slow load fills the map that it started with, so it cannot carry an old
	// answer into the next lifetime.
	entries := c.entries
	value, ok := entries[key]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		c.mu.Lock()
		entries[key] = value
		c.mu.Unlock()
	}
	return value, err
}

func (c *cache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expires = time.Time{}
}
