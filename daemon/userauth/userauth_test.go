package userauth

import (
	"errors"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestAnAddressHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"\ufeff Team.Example.com\r\n": "https://team.example.com", "HTTPS://team.example.com:443/": "https://team.example.com",
		"192.0.2.1:7443": "https://192.0.2.1:7443", `"https://example.com/Team/"`: "https://example.com/Team", "http://[::1]:80": "http://[::1]",
		"http://192.0.2.1": "", "": "", "file:///etc": "", "https://me:secret@example.com": "", "example.com:70000": "",
		"atjoin_secret": "",
	} {
		if got, err := ParseURL(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", typed, got, err)
		}
	}
}

func TestTheKeychainKeepsOneKeyForEachHomeOrFailsClosed(t *testing.T) {
	keyring.MockInit()
	var entry savedAccount
	for i, home := range []keychain{"one", "one", "other"} {
		key, err := deviceCipher(home)
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			entry.seal(key, "token")
		}
		if token, _ := entry.open(key); (token == "token") != (home == "one") {
			t.Errorf("the key of %s opens %q", string(home), token)
		}
	}
	locked := errors.New("locked")
	keyring.MockInitWithError(locked)
	if _, err := deviceCipher(keychain("one")); !errors.Is(err, locked) {
		t.Errorf("a locked keychain gives %v", err)
	}
}
