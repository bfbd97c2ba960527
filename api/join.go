package api

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
)

const joinPrefix = "atjoin_"

// Join is all that a machine needs to find a server, trust it and enrol once.
type Join struct {
	URL   string `json:"u"`
	Pin   string `json:"p"` // the server's identity, as "sha256//BASE64"
	Token string `json:"t"`
}

// String returns one word that no shell expands.
func (j Join) String() string {
	fields, _ := json.Marshal(j) // three strings cannot fail
	return joinPrefix + base64.RawURLEncoding.EncodeToString(fields)
}

// ParseJoin reads a join string, also one that a mail or a terminal wrapped or
// quoted. Its errors never repeat the text, which holds a secret.
func ParseJoin(text string) (Join, error) {
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "\ufeff\"'`")
	encoded, ok := strings.CutPrefix(text, joinPrefix)
	if !ok {
		return Join{}, errors.New(`this is not a join string: one starts with "` + joinPrefix + `", and "agentteam machine invite" prints it, or on the server "agentteam server invite"`)
	}
	var j Join
	fields, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(fields, &j) != nil || j.URL == "" || j.Pin == "" || j.Token == "" {
		return Join{}, errors.New("the join string is cut short or damaged: copy all of it again")
	}
	return j, nil
}
