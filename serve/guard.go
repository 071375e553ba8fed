package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// isLoopback reports a host, with or without a port, that only this machine can be.
func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

var sameOrigin = http.NewCrossOriginProtection()

// admit says why a request may not be answered, or returns nil.
//
// A page of another site cannot write, since browsers say where a request comes from. It cannot read, since no
// answer allows that. Nor can it pass for this site by pointing its own name here: it has no token, and without
// tokens the name must be this machine's.
func (s *Server) admit(r *http.Request, isOpen bool) error {
	token := s.options.Token
	switch {
	case token == "" && !isLoopback(r.Host):
		return failure{http.StatusForbidden, errors.New("without a token the service answers only to localhost and the loopback address")}
	case sameOrigin.Check(r) != nil:
		return failure{http.StatusForbidden, errors.New("a page of another site may not send this")}
	case token == "" || isOpen:
		return nil
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return failure{http.StatusUnauthorized, errors.New(`send the service's token, as "Authorization: Bearer TOKEN"`)}
	}
	return nil
}

// The headers of every answer. Being shared, their lists must not be changed.
var guardHeaders = http.Header{
	"Cache-Control":                {"no-store"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"X-Content-Type-Options":       {"nosniff"},
	"X-Frame-Options":              {"DENY"},
}
