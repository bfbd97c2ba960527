package dispatcher

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// attachmentDir is outside the agent's folder, so nothing shows in a review or a
// commit. It lasts as long as the runtime's session may refer to it.
func (c *conversation) attachmentDir() string {
	return filepath.Join(c.team.stateDir(c.member.id), "attachments", fileName(c.id))
}

// download returns the paths of the message's attachments.
func (t *turn) download() (paths []string, err error) {
	for _, attachment := range t.item.Delivery.Message.Attachments {
		dir := filepath.Join(t.attachmentDir(), fileName(attachment.ID))
		path := filepath.Join(dir, plainName(attachment.Name))
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = t.team.source.Download(t.ctx, t.member.id, attachment, path)
		}
		if err != nil {
			_ = os.RemoveAll(dir)
			t.team.logger.Warn("cannot fetch an attachment", "turn", t.id, "error", err)
			return nil, remote.Errorf(endpoint.CodeAttachmentFailed, "The machine could not fetch the attachment %.100q, so the agent has not seen the message. %s", attachment.Name, remote.Public(public(err)).Message)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

var notPlain = regexp.MustCompile(`[^\pL\pM\pN._-]+`)

// plainName keeps of a name what is safe in any file system, prompt and shell.
func plainName(name string) string {
	name = notPlain.ReplaceAllString(api.Shorten(name, 150), "_")
	if !filepath.IsLocal(name) || name[0] == '.' || name[0] == '-' {
		return fmt.Sprint("file", name)
	}
	return name
}
