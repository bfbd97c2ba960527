package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	maxPassword = 256
	// hashWait is how long a password waits for its turn to be hashed.
	hashWait  = 10 * time.Second
	phcFormat = "$argon2id$v=19$m=%d,t=%d,p=%d$%s"
)

// hashing bounds the memory and the processor time that sign-ins take from the whole process.
var hashing = make(chan struct{}, 2)

// recipe is all that makes a hash of a password. Each hash has its own, so the cost can rise later.
type recipe struct {
	kib, passes uint32
	lanes       uint8
	salt        []byte
}

func newRecipe() recipe { return recipe{kib: 19 << 10, passes: 2, lanes: 1, salt: []byte(rand.Text())} }

func (r recipe) hash(ctx context.Context, password string) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-time.After(hashWait):
		return "", throttled(hashWait, "The server is busy with other sign-ins.")
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they spell an accented letter.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), r.salt, r.passes, r.kib, r.lanes, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(phcFormat, r.kib, r.passes, r.lanes, encode(r.salt)+"$"+encode(key)), nil
}

func hashNewPassword(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < api.MinPassword || n > maxPassword {
		return "", remote.Errorf(api.CodeBadPassword, "A password has %d to %d characters. A few unrelated words make a good one.", api.MinPassword, maxPassword)
	}
	return newRecipe().hash(ctx, password)
}

// passwordMatches takes as long for an empty hash, which matches nothing, as for a real one.
func passwordMatches(ctx context.Context, hash, password string) (bool, error) {
	r := newRecipe()
	if hash != "" {
		var rest string
		_, err := fmt.Sscanf(hash, phcFormat, &r.kib, &r.passes, &r.lanes, &rest)
		if salt, _, _ := strings.Cut(rest, "$"); err == nil {
			r.salt, err = base64.RawStdEncoding.DecodeString(salt)
		}
		if err != nil {
			return false, fmt.Errorf("read a password's hash: %w", err)
		}
	}
	given, err := r.hash(ctx, password)
	return err == nil && subtle.ConstantTimeCompare([]byte(given), []byte(hash)) == 1, err
}
