package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"unsafe"
)

// minToken is the length of the shortest token with no dot or colon.
const minToken = 16

// A shape describes a provider's tokens: a prefix, then at least min bytes of a class.
type shape struct {
	prefix string
	body   uint16
	min    int
	kind   string
}

const alphanumeric = letter | digit

// The first shape that fits is taken.
var shapes = [...]shape{
	{"AKIA", upper | digit, 16, "aws-key"}, {"ASIA", upper | digit, 16, "aws-key"},
	{"ghp_", alphanumeric, 20, "github-token"}, {"gho_", alphanumeric, 20, "github-token"},
	{"ghu_", alphanumeric, 20, "github-token"}, {"ghs_", alphanumeric, 20, "github-token"},
	{"ghr_", alphanumeric, 20, "github-token"}, {"github_pat_", word, 22, "github-token"},
	{"glpat-", word, 20, "gitlab-token"}, {"glrt-", word, 20, "gitlab-token"},
	{"gldt-", word, 20, "gitlab-token"}, {"glptt-", word, 20, "gitlab-token"},
	{"xoxb-", word, 12, "slack-token"}, {"xoxp-", word, 12, "slack-token"}, {"xoxa-", word, 12, "slack-token"},
	{"xoxr-", word, 12, "slack-token"}, {"xoxs-", word, 12, "slack-token"}, {"xapp-", word, 20, "slack-token"},
	{"hooks.slack.com/services/", alphanumeric | base64Sign, 30, "slack-webhook"},
	{"sk_live_", alphanumeric, 12, "stripe-key"}, {"sk_test_", alphanumeric, 16, "stripe-key"},
	{"rk_live_", alphanumeric, 16, "stripe-key"}, {"rk_test_", alphanumeric, 16, "stripe-key"},
	{"whsec_", alphanumeric | base64Sign, 24, "stripe-key"},
	{"sk-ant-", word, 20, "anthropic-key"}, {"sk-", word, 20, "openai-key"},
	{"AIza", word, 30, "google-key"}, {"GOCSPX-", word, 20, "google-key"}, {"ya29.", word | dot, 30, "google-token"},
	{"npm_", alphanumeric, 30, "npm-token"}, {"pypi-", word, 50, "pypi-token"},
	{"hf_", alphanumeric, 30, "huggingface-token"}, {"SG.", word | dot, 40, "sendgrid-key"},
	{"gsk_", alphanumeric, 40, "groq-key"}, {"xai-", alphanumeric, 40, "xai-key"},
	{"dop_v1_", alphanumeric, 40, "digitalocean-token"}, {"dckr_pat_", word, 20, "docker-token"},
	{"shpat_", alphanumeric, 32, "shopify-token"}, {"hvs.", word, 24, "vault-token"},
	{"lin_api_", alphanumeric, 32, "linear-key"}, {"sbp_", alphanumeric, 40, "supabase-token"},
	{"AGE-SECRET-KEY-", upper | digit, 50, "private-key"},
	{"vion_", word, 24, "vion-token"},
}

// token takes a token that starts with the word at start.
func (s *scanner) token(start, end int) bool {
	text := s.text
	if len(text)-start < minToken {
		return false
	}
	if strings.HasPrefix(text[start:], "eyJ") {
		return s.jwt(start, end)
	}
	if at(text, end) == ':' && s.telegram(start, end) {
		return true
	}
	first, second := text[start], text[start+1]
	for i := range shapes {
		shape := &shapes[i]
		if shape.prefix[0] != first || shape.prefix[1] != second || !strings.HasPrefix(text[start:], shape.prefix) {
			continue
		}
		from := start + len(shape.prefix)
		body := text[from:skip(text[:min(len(text), from+maxJudged)], from, shape.body)]
		if len(body) < shape.min || readsAsWords(body) && shape.kind != "aws-key" || shape.kind == "aws-key" && len(body) != shape.min {
			continue
		}
		c := sure
		if containsFold(body, "xxxxxxxx") {
			c = maybe
		}
		return s.add(start, skip(text, from, shape.body), shape.kind, c)
	}
	return false
}

// readsAsWords recognises names such as "learn-model-selection-v2", which no generator makes.
func readsAsWords(body string) bool {
	if classesOf(body)&joiner == 0 {
		return false
	}
	for i := 0; i < len(body); i++ {
		end := skip(body, i, ^joiner)
		part := body[i:end]
		if c := classesOf(part); len(part) > 15 || len(part) > 5 && (c&digit != 0 || c&lower != 0 && classesOf(part[1:])&upper != 0) {
			return false
		}
		i = end
	}
	return true
}

func (s *scanner) jwt(start, end int) bool {
	if end-start < 12 || at(s.text, end) != '.' {
		return false
	}
	claims := skip(s.text, end+1, word)
	if claims-end < 4 || at(s.text, claims) != '.' {
		return false
	}
	return s.add(start, skip(s.text, claims+1, word), "jwt", sure)
}

// telegram takes a bot's token: its number, a colon and 35 characters. In a URL, "bot" comes first.
func (s *scanner) telegram(start, colon int) bool {
	number := strings.TrimPrefix(s.text[start:colon], "bot")
	if len(number) < 6 || len(number) > 12 || classesOf(number) != digit {
		return false
	}
	end := skip(s.text, colon+1, word)
	body := s.text[colon+1 : end]
	return len(body) >= 30 && len(body) <= 48 && classesOf(body)&letter == letter && !readsAsWords(body) &&
		s.add(colon-len(number), end, "telegram-token", sure)
}

// url takes the password of a URL whose authority starts at start.
func (s *scanner) url(start int) {
	colon, host := -1, -1
	for i := start; i < len(s.text); i++ {
		c := s.text[i]
		if c == '/' || c == '?' || c == '#' || c == '\\' || classes[c]&(blank|quote) != 0 || classes[c]&syntax != 0 && c != '&' {
			break
		}
		if c == ':' && colon < 0 {
			colon = i
		} else if c == '@' {
			host = i
		}
	}
	if colon >= 0 && host > colon {
		value, _, _ := strings.Cut(s.text[colon+1:host], "&")
		c := judge(password, value, literal)
		if value == s.text[start:colon] { // a default, as in postgres:postgres
			c = min(c, maybe)
		}
		s.add(colon+1, colon+1+len(value), "password", c)
	}
}

// pem takes a private key whose "-----BEGIN" ends at i. Only the encoded lines
// are taken, so nothing else can hide between the two labels.
func (s *scanner) pem(i int) {
	text := s.text
	label, _, ok := strings.Cut(text[i:min(len(text), i+48)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return
	}
	const maxGap = 160 // room for headers, line numbers and quotes between lines
	last := i + len(label) + len("-----")
	adjacent, joined := true, false
	for i = last; i < len(text) && i-last < maxGap && !strings.HasPrefix(text[i:], "-----"); {
		end := skip(text, i, alphanumeric|base64Sign)
		line := text[i:end]
		switch c := text[i]; {
		case c == '\\' && (at(text, i+1) == 'n' || at(text, i+1) == 'r'):
			end = i + 2
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			end = i + 1
		case line == "":
			adjacent, joined, end = false, false, i+1
		case (classesOf(line[1:])&upper != 0 || strings.HasSuffix(line, "=")) && (len(line) >= 40 || adjacent && len(line) >= 4 && at(text, end) != ':'):
			if joined {
				s.spans[len(s.spans)-1].End, s.taken = end, end
			} else {
				s.add(i, end, "private-key", sure)
			}
			adjacent, joined, last = true, true, end
		default:
			adjacent, joined = false, false
		}
		i = end
	}
}

const (
	kindKnown = "known"
	// minKnown is the length below which a known string would match by chance.
	minKnown = 4
)

// known takes each place where a secret stands, plain or encoded.
func (s *scanner) known(secret string) {
	if len(secret) < minKnown || len(s.text) < len(secret) {
		return
	}
	s.each(secret)
	if strings.ContainsAny(s.text, "%+") && classesOf(secret)&^(word|dot) != 0 {
		escaped := url.QueryEscape(secret)
		s.each(escaped)
		s.each(strings.ReplaceAll(escaped, "+", "%20"))
		s.each(strings.ReplaceAll(strings.ReplaceAll(escaped, "+", "%20"), "%2F", "/"))
	}
	if len(secret) < 2*minKnown || !hasRun(s.text, len(secret)) {
		return
	}
	var plainRoom, codedRoom [256]byte
	plain := append(plainRoom[:0], secret...)
	s.each(view(hex.AppendEncode(codedRoom[:0], plain)))
	// Inside longer base64 the secret starts at one of three phases. Only its whole groups are the same each time.
	for phase := range 3 {
		groups := plain[phase : len(plain)-(len(plain)-phase)%3]
		before := len(s.spans)
		s.each(view(base64.StdEncoding.AppendEncode(codedRoom[:0], groups)))
		s.each(view(base64.URLEncoding.AppendEncode(codedRoom[:0], groups)))
		for i := before; i < len(s.spans); i++ {
			span := &s.spans[i]
			span.End = skip(s.text[:min(len(s.text), span.End+4)], span.End, word|base64Sign)
			for n := 0; phase > 0 && n < 4 && classes[at(s.text, span.Start-1)]&(word|base64Sign) != 0; n++ {
				span.Start--
			}
		}
	}
}

// hasRun reports whether a text has room for an encoding of n bytes: that many with no space.
func hasRun(text string, n int) bool {
	for len(text) >= n {
		space := strings.LastIndexByte(text[:n], ' ')
		if space < 0 {
			return true
		}
		text = text[space+1:]
	}
	return false
}

func (s *scanner) each(needle string) {
	for from := 0; ; {
		i := strings.Index(s.text[from:], needle)
		if i < 0 {
			return
		}
		from += i + len(needle)
		s.add(from-len(needle), from, kindKnown, sure)
	}
}

// view reads bytes as a string without copying. The string must not outlive a change to them.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
