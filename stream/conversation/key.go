package conversation

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// StatePrefix starts every state. After it comes, in URL-safe base64, the id of the key,
// a nonce, and the state under AES-256-GCM. Clients store this, so another layout needs
// another prefix.
const StatePrefix = "sp1."

const (
	minSecret = 32 // bytes; a client could find a shorter one by trying
	aesSize   = 32
	idSize    = 6
)

// A Key encrypts the state in a turn. Make one with [NewKey].
type Key struct {
	id     []byte
	cipher cipher.AEAD
}

var processSecret = rand.Text() + rand.Text()

// NewKey derives a key from a secret of at least 32 bytes. Without one it uses the
// upstream's API key, which all of a server's nodes have and its clients lack; and
// if that is too short, a secret that lasts as long as this process.
//
// Keys of different scopes, such as the names of two tasks, do not open each other's state.
func NewKey(secret string, u *upstream.Upstream, scope string) (Key, error) {
	switch {
	case len(strings.TrimSpace(secret)) >= minSecret:
	case secret != "":
		return Key{}, fmt.Errorf("the state key needs at least %d bytes", minSecret)
	case u != nil && len(strings.TrimSpace(u.Key)) >= minSecret:
		secret = u.Key
	default:
		secret = processSecret
	}
	derived, err := hkdf.Key(sha256.New, []byte(strings.TrimSpace(secret)), nil, "streamproxy state of "+scope, aesSize+idSize)
	if err != nil {
		return Key{}, err
	}
	block, err := aes.NewCipher(derived[:aesSize])
	if err != nil {
		return Key{}, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return Key{derived[aesSize:], gcm}, err
}

func (k Key) seal(state []byte) string {
	if state == nil {
		return ""
	}
	return StatePrefix + base64.RawURLEncoding.EncodeToString(k.cipher.Seal(bytes.Clone(k.id), nil, state, nil))
}

var errAltered = errors.New("has a state that was altered: post the message as it came")

var warnOfOtherKey = sync.OnceFunc(func() {
	slog.Warn("a conversation goes on without a state that another key encrypted; unless it came from another task or an earlier key, give all nodes one state key")
})

// open returns nothing for the state of another key, so that a conversation outlives a
// change of keys. A client gains nothing by that: it can leave a state out anyway.
func (k Key) open(text string) ([]byte, error) {
	if text == "" {
		return nil, nil
	}
	encoded, ours := strings.CutPrefix(text, StatePrefix)
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	if !ours || err != nil {
		return nil, errAltered
	}
	state, err := k.cipher.Open(nil, nil, sealed[min(idSize, len(sealed)):], nil)
	switch named := bytes.HasPrefix(sealed, k.id); {
	case named && err == nil:
		return state, nil
	case named || err == nil || len(sealed) < idSize+k.cipher.Overhead():
		return nil, errAltered
	}
	warnOfOtherKey()
	return nil, nil
}
