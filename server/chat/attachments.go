package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// An upload that no message names is deleted after looseLifetime, and one member
	// may have maxLoose of them.
	looseLifetime = 24 * time.Hour
	maxLoose      = 100
	maxFileName   = 255
	sweepInterval = time.Hour
)

// ErrAttachmentTooLarge refuses an upload, by its announced length or by its bytes.
var ErrAttachmentTooLarge = remote.Errorf(remote.CodeTooLarge, "An attachment may have %d GiB. Put a larger file into the agent's folder.", api.MaxAttachment>>30)

func (s *Service) openBlobs(ctx context.Context, dir string) error {
	s.blobs = filepath.Join(dir, "attachments")
	if err := os.MkdirAll(s.blobs, 0o700); err != nil {
		return fmt.Errorf("make the directory for attachments: %w", err)
	}
	s.sweep(ctx)
	s.running.Go(func() { s.keepSweeping(ctx) })
	// A daemon on this host must not serve them as part of a shared folder.
	return os.WriteFile(filepath.Join(s.blobs, endpoint.PrivateMarker), nil, 0o600)
}

// Attach stores a file for a later message of the actor's to name.
func (s *Service) Attach(ctx context.Context, actor auth.Actor, ref, name string, content io.Reader) (api.Attachment, error) {
	upload := store.Attachment{
		Attachment: api.Attachment{ID: store.NewID("f"), Name: fileName(name), Size: store.Unfinished},
		UploaderID: actor.ID, Expires: time.Now().Add(looseLifetime),
	}
	if upload.Name == "" || len(upload.Name) > maxFileName {
		return api.Attachment{}, remote.Errorf(api.CodeBadName, "An attachment needs a file name of at most %d bytes.", maxFileName)
	}
	// The record comes first, so that a crash leaves no file that nothing would delete.
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		conversation, err := c.conversationToWrite(actor, ref)
		if err != nil {
			return err
		}
		if loose, err := c.LooseAttachments(actor.ID); err != nil {
			return err
		} else if loose >= maxLoose {
			return remote.Errorf(api.CodeSendLimit, "You have %d uploads that no message names. Send them, or wait a day until they are deleted.", maxLoose)
		}
		upload.Conversation = conversation.ID
		return c.SaveAttachment(upload)
	})
	if err != nil {
		return api.Attachment{}, err
	}
	if upload.Size, err = writeBlob(filepath.Join(s.blobs, upload.ID), content); err == nil {
		err = s.update(ctx, actor.Workspace, func(c *change) error { return c.SaveAttachment(upload) })
	}
	if err != nil {
		s.discard(context.WithoutCancel(ctx), upload.ID)
	}
	return upload.Attachment, err
}

func writeBlob(path string, content io.Reader) (size int64, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if size, err = io.Copy(file, io.LimitReader(content, api.MaxAttachment+1)); err != nil {
		return 0, err
	}
	if size > api.MaxAttachment {
		return 0, ErrAttachmentTooLarge
	}
	return size, file.Sync()
}

// fileName keeps the last element of a path from any system, since a daemon will
// save the file under it.
func fileName(name string) string {
	name = api.CleanText(name[strings.LastIndexAny(name, `/\`)+1:])
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '_'
		}
		return r
	}, name))
	if name == "." || name == ".." {
		return ""
	}
	return name
}

// uploadsOf returns attachments that the actor may put on a new message.
func uploadsOf(v store.View, actor auth.Actor, conversationID string, ids []string) ([]api.Attachment, error) {
	var attachments []api.Attachment
	for _, id := range ids {
		upload, err := v.Attachment(id)
		if err == nil && (upload.UploaderID != actor.ID || upload.Conversation != conversationID || upload.Expires.IsZero()) {
			err = store.ErrNotFound
		}
		if err != nil {
			return nil, store.Explain(err, "%.80q is not an upload of yours to this conversation, or a message has it already. Upload the file again.", id)
		}
		if !slices.Contains(attachments, upload.Attachment) {
			attachments = append(attachments, upload.Attachment)
		}
	}
	return attachments, nil
}

// OpenAttachment opens an attachment of one of the actor's conversations. Until a
// message names it, only its uploader can.
func (s *Service) OpenAttachment(ctx context.Context, actor auth.Actor, id string) (api.Attachment, *os.File, error) {
	v := s.store.View(ctx)
	found, err := v.Attachment(id)
	if err == nil && !found.Expires.IsZero() && found.UploaderID != actor.ID {
		err = store.ErrNotFound
	}
	if err == nil {
		// A machine fetches it before the turn starts, so this goes by the agent alone. Only
		// those who read the message know the ID.
		_, err = v.ConversationOf(actor.ID, actor.Workspace, found.Conversation)
	}
	if err != nil {
		return api.Attachment{}, nil, store.Explain(err, "Your conversations have no attachment %.80q.", id)
	}
	file, err := os.Open(filepath.Join(s.blobs, found.ID))
	if errors.Is(err, fs.ErrNotExist) {
		err = remote.Errorf(api.CodeNotFound, "The server no longer has the file %q. Its operator should check that --blobs has not changed.", found.Name)
	}
	return found.Attachment, file, err
}

func (s *Service) keepSweeping(ctx context.Context) {
	for {
		select {
		case <-time.After(sweepInterval):
			s.sweep(ctx)
		case <-s.Ending():
			return
		case <-ctx.Done():
			return
		}
	}
}

// sweep deletes expired attachments. What it cannot, the next one tries again.
func (s *Service) sweep(ctx context.Context) {
	expired, _ := s.store.View(ctx).ExpiredAttachments()
	for _, id := range expired {
		s.discard(ctx, id)
	}
}

func (s *Service) discard(ctx context.Context, id string) {
	err := os.Remove(filepath.Join(s.blobs, id))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = s.store.View(ctx).ForgetAttachment(id)
	}
	if err != nil {
		s.logger.Warn("could not delete an attachment", "attachment", id, "error", err)
	}
}
