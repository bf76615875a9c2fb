// Package secret keeps tokens out of whatever the bot prints or posts.
package secret

import (
	"encoding/base64"
	"io"
	"net/url"
	"strings"
)

// Shorter strings are no real tokens, and masking them would garble text.
const shortest = 6

// Mask hides each secret in text, also where it is URL- or base64-encoded.
func Mask(text string, secrets ...string) string {
	for _, s := range secrets {
		if len(s) >= shortest {
			for _, spelling := range []string{GitBasic(s), base64.StdEncoding.EncodeToString([]byte(s)), url.QueryEscape(s), s} {
				text = strings.ReplaceAll(text, spelling, "***")
			}
		}
	}
	return text
}

// GitBasic is a token as git sends it in a Basic Authorization header.
func GitBasic(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// OfHeader returns what an Authorization header would give away.
func OfHeader(authorization string) []string {
	_, credential, _ := strings.Cut(authorization, " ")
	decoded, _ := base64.StdEncoding.DecodeString(credential) // A bearer token decodes to nothing of use.
	_, password, _ := strings.Cut(string(decoded), ":")
	return []string{credential, password}
}

// Writer masks the secrets in each write to w.
func Writer(w io.Writer, secrets ...string) io.Writer { return writer{w, secrets} }

type writer struct {
	to      io.Writer
	secrets []string
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, Mask(string(p), w.secrets...)); err != nil {
		return 0, err
	}
	return len(p), nil
}
