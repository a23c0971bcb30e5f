package web

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/constitution/effect"
)

func TestEffects(t *testing.T) {
	for _, c := range []struct {
		method, url string
		body        bool
		want        string
	}{
		{"", "https://Example.COM./a?b", false, "read host example.com [external]"},
		{"get", "example.com:8080/a?next=http://localhost", true, "send host example.com [external]"},
		{"PUT", "http://localhost:3000", false, "send host localhost"},
		{"DELETE", "http://[::1]:80/a", false, "delete host ::1"},
		{"DELETE", "https://api.example.com/a/7", false, "delete host api.example.com [irreversible external]"},
		{"GET", "http://localhost@example.com/", false, "read host example.com [external]"},
		{"GET", "http://127.0.0.1.example.com/", false, "read host 127.0.0.1.example.com [external]"},
		{"POST", `http://example.com\@localhost/`, false, "send host [unresolved external]"},
		{"GET", "file:///app/%2Eenv", false, "read file /app/.env [unresolved secret]"},
	} {
		assert.Equal(t, c.want, Effects(c.method, c.url, c.body)[0].String())
	}
}

func TestFilePath(t *testing.T) {
	for address, want := range map[string]string{
		"file:///a%20b#c": "/a b", "FILE://localhost/a": "/a", "file:/a": "/a", "file:///C:/a": "C:/a",
	} {
		got, ok := FilePath(address)
		assert.True(t, ok)
		assert.Equal(t, want, got)
	}
}

func TestURLs(t *testing.T) {
	assert.Equal(t, []string{"https://a.example/x", "http://b.example"}, URLs("Sum up (https://a.example/x) and <http://b.example>."))
}

func FuzzEffects(f *testing.F) {
	f.Add("GET", "http://a@b:1/c")
	f.Add("DELETE", "file://C:/a")
	f.Fuzz(func(t *testing.T, method, url string) {
		URLs(url)
		if e := Effects(method, url, false)[0]; e.Kind == effect.Host && !e.Marks.Has(effect.External) {
			assert.True(t, loopback(e.Target))
		}
	})
}
