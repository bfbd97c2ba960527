package store

import (
	"time"

	"github.com/agentteam/agentteam/api"
)

// Unfinished is the size of an attachment whose upload has not ended.
const Unfinished = -1

// Attachment is the record of an uploaded file. Its bytes are kept elsewhere.
type Attachment struct {
	api.Attachment
	Conversation, UploaderID string
	// Expires is zero once a message names it.
	Expires time.Time
}

// Attachment finds one that has not expired.
func (v View) Attachment(id string) (Attachment, error) {
	return one(v, func(r row) (a Attachment, err error) {
		err = r.Scan(&a.ID, &a.Name, &a.Size, &a.Conversation, &a.UploaderID, asTime{&a.Expires})
		return a, err
	}, `SELECT id, name, size, conversation_id, uploader_id, expires_at FROM attachments WHERE id = $1 AND (expires_at = 0 OR expires_at > $2)`, id, now())
}

// LooseAttachments counts a member's uploads that no message names.
func (v View) LooseAttachments(uploaderID string) (int, error) {
	return one(v, scanValue[int], `SELECT count(*) FROM attachments WHERE uploader_id = $1 AND expires_at <> 0 AND expires_at > $2`, uploaderID, now())
}

// ExpiredAttachments lists the IDs of those whose bytes can go.
func (v View) ExpiredAttachments() ([]string, error) {
	return all(v, scanValue[string], `SELECT id FROM attachments WHERE expires_at <> 0 AND expires_at <= $1`, now())
}

// SaveAttachment adds an attachment, or sets its size.
func (tx *Tx) SaveAttachment(a Attachment) error {
	return tx.exec(`INSERT INTO attachments (id, conversation_id, uploader_id, name, size, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET size = excluded.size`, a.ID, a.Conversation, a.UploaderID, a.Name, a.Size, asTime{&a.Expires})
}

func (tx *Tx) setExpiry(attachmentID string, at int64) error {
	return tx.exec(`UPDATE attachments SET expires_at = $2 WHERE id = $1`, attachmentID, at)
}

// ForgetAttachment deletes the record of one that no message names.
func (v View) ForgetAttachment(id string) error {
	return v.exec(`DELETE FROM attachments WHERE id = $1 AND expires_at <> 0`, id)
}
