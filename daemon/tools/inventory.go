package tools

// Standard returns the tools that every agent has.
func Standard() []Tool { return nil }
