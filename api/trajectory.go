package api

// Trajectory is a page of an agent's history, oldest first.
type Trajectory struct {
	Events []Output `json:"events" nullable:"false"`
	Older  bool     `json:"older" doc:"There are events before this page: ask with before, and its first cursor."`
	Newer  bool     `json:"newer" doc:"There are events after this page: ask with after, and its last cursor."`
}

// DailyUsage is what one agent used of one model on one day.
type DailyUsage struct {
	Day   string `json:"day" doc:"In UTC." example:"2027-01-31"`
	Agent string `json:"agent" doc:"The agent's ID."`
	Name  string `json:"name" doc:"The agent's name, which is kept after it is removed."`
	TokenUsage
}
