package api

// ReadMark says how far a person has read a conversation.
type ReadMark struct {
	Conversation string `json:"conversation" doc:"An ID."`
	Read         int64  `json:"read" doc:"The seq of the last message that they have read."`
}

// NewReadMark moves a read mark forward. It never moves back, so a slow device
// cannot undo another's reading.
type NewReadMark struct {
	Read int64 `json:"read" minimum:"0" doc:"The seq of the last message that you have read."`
}

// Inbox is all that waits for a person in a workspace. Each list has its newest 200
// at most, newest first, but for the approvals, which are all there, oldest first.
type Inbox struct {
	Approvals      []Approval      `json:"approvals" nullable:"false"`
	ReviewRequests []ReviewRequest `json:"review_requests" nullable:"false"`
	Schedules      []Schedule      `json:"schedules" nullable:"false" doc:"Those that need your yes."`
	Failures       []Turn          `json:"failures" nullable:"false" doc:"Failed and cut turns. One leaves when you have read its conversation as far as the failure."`
	Tasks          []Task          `json:"tasks" nullable:"false" doc:"Assigned to you, and not ended."`
	Cursor         int64           `json:"cursor" doc:"Follow events after it to miss no later change."`
}

// PushState is what a browser needs to subscribe, and whether it has.
type PushState struct {
	Subscribed bool   `json:"subscribed" doc:"This login has a subscription."`
	Key        string `json:"key" doc:"The applicationServerKey, in unpadded base64url."`
}

// PushSubscription is what a browser's PushSubscription.toJSON gives.
type PushSubscription struct {
	Endpoint       string   `json:"endpoint" maxLength:"2048"`
	ExpirationTime *float64 `json:"expirationTime,omitempty" nullable:"true" doc:"Ignored."`
	Keys           PushKeys `json:"keys"`
}

// PushKeys encrypt pushes for one browser. They are in base64url.
type PushKeys struct {
	P256DH string `json:"p256dh" maxLength:"100"`
	Auth   string `json:"auth" maxLength:"100"`
}

// Push is the payload of a Web Push message.
type Push struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Path  string `json:"path" doc:"The page of the web app to open."`
	Tag   string `json:"tag" doc:"A notification replaces an earlier one with its tag."`
}
