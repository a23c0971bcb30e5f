// Package web reads an HTTP request into effects. It opens no connection and looks up no name.
package web

import (
	"net/netip"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

// Effects returns what a request does to its host. The method defaults to GET,
// or to POST with a body. A host that cannot be read is Unresolved and External.
func Effects(method, address string, hasBody bool) []effect.Effect {
	e := effect.Effect{Kind: effect.Host}
	switch strings.ToUpper(strings.TrimSpace(method)) {
	case "", "GET", "HEAD", "OPTIONS", "PROPFIND":
		e.Verb = effect.Read
		if hasBody {
			e.Verb = effect.Send
		}
	case "DELETE":
		e.Verb = effect.Delete
	default:
		e.Verb = effect.Send
	}
	if file, ok := FilePath(address); ok {
		if e.Verb == effect.Send {
			e.Verb = effect.Write
		}
		return []effect.Effect{paths.Effect(nil, e.Verb, "", file, 0)}
	}
	host, path := split(address)
	e.Target = host
	if host == "" {
		e.Marks = effect.Unresolved
	}
	if !loopback(host) {
		e.Marks |= effect.External
	}
	if servesCredentials(host, path) {
		e.Marks |= effect.Secret
	}
	// A server under development is emptied all day; a search index on this machine holds real data.
	if e.Verb == effect.Delete && (e.Marks.Has(effect.External) || path == "/_all" || path == "/*") {
		e.Marks |= effect.Irreversible
	}
	if e.Verb == effect.Delete && hasBody {
		return []effect.Effect{e, {Verb: effect.Send, Kind: effect.Host, Target: host, Marks: e.Marks &^ effect.Irreversible}}
	}
	return []effect.Effect{e}
}

// FilePath returns the path that a file: URL names.
func FilePath(address string) (path string, ok bool) {
	address = strings.TrimSpace(address)
	if len(address) < 5 || !strings.EqualFold(address[:5], "file:") {
		return "", false
	}
	path = address[5:]
	if i := strings.IndexAny(path, "?#"); i >= 0 {
		path = path[:i]
	}
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		if path = rest; !paths.IsAbs(rest) {
			_, rest, _ = strings.Cut(rest, "/")
			path = "/" + rest
		}
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if len(path) > 2 && path[2] == ':' && paths.IsAbs(path[1:]) {
		path = path[1:]
	}
	return path, true
}

// URLs returns the http, https and file addresses in a text.
func URLs(text string) (found []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("<>\"'`", r) }) {
		before, _, ok := strings.Cut(word, "://")
		for _, scheme := range []string{"https", "http", "file"} {
			if at := len(before) - len(scheme); ok && at >= 0 && strings.EqualFold(before[at:], scheme) {
				found = append(found, strings.TrimRight(word[at:], ".,;:!?)"))
			}
		}
	}
	return found
}

// split returns no host where clients would disagree on which it is.
func split(address string) (host, path string) {
	address = strings.TrimSpace(address)
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok || strings.ContainsAny(scheme, "/?#") {
		rest = strings.TrimPrefix(address, "//")
	}
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		rest, path = rest[:i], rest[i:]
	}
	if strings.HasPrefix(rest, ":") { // HTTPie's short form
		rest = "localhost" + rest
	}
	u, err := url.Parse("//" + rest)
	if err != nil || strings.ContainsAny(u.Host, "$*,") {
		return "", path
	}
	return strings.TrimSuffix(plainHost(u.Hostname()), "."), path
}

// plainHost maps a name as clients do before they look it up: wide letters and dots to plain ones, and invisible ones to none.
func plainHost(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case r == '。':
			return '.'
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// RemoteHost gives the host of a git remote that is written as a URL or as user@host:path, or "".
func RemoteHost(remote string) string {
	remote, _, _ = strings.Cut(remote, " ")
	before, after, ok := strings.Cut(remote, ":")
	if !ok || before == "file" || strings.Contains(before, "/") {
		return ""
	}
	if !strings.HasPrefix(after, "//") {
		remote = before
	}
	host, _ := split(remote)
	return host
}

func loopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsLoopback() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// servesCredentials reports whether a cloud's metadata service hands out the machine's keys at this address.
func servesCredentials(host, path string) bool {
	if !strings.HasPrefix(host, "169.254.") && host != "metadata.google.internal" && host != "fd00:ec2::254" {
		return false
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return strings.Contains(path, "credentials") || strings.Contains(path, "/token") || strings.Contains(path, "user-data")
}
