//go:build linux

package hook

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// A model stands in for a provider. It asks for each command in turn, and keeps what it is told.
type model struct {
	commands []string
	mu       sync.Mutex
	heard    string
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body, command := string(data), ""
	// An earlier call is in the conversation once its result is.
	step := strings.Count(body, `"tool_result"`) + strings.Count(body, `"function_call_output"`) + strings.Count(body, `"functionResponse"`)
	if gjson.Get(body, "tools.#").Int() > 0 && step < len(m.commands) {
		command = m.commands[step]
	}
	m.mu.Lock()
	m.heard += body
	m.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) {
		event := fmt.Sprintf(format, args...)
		if kind := gjson.Get(event, "type").Str; kind != "" {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
		if command != "" {
			block, stop = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"Bash","input":{}}`, step), "tool_use"
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, fmt.Sprintf(`{"command":%q}`, command))
		}
		send(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, step)
		send(`{"type":"content_block_start","index":0,"content_block":%s}`, block)
		send(`{"type":"content_block_delta","index":0,"delta":%s}`, delta)
		send(`{"type":"content_block_stop","index":0}`)
		send(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":1}}`, stop)
		send(`{"type":"message_stop"}`)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
		if command != "" {
			item = fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"exec_command","arguments":%q}`, step, fmt.Sprintf(`{"cmd":%q}`, command))
		}
		send(`{"type":"response.created","response":{"id":"resp_%d"}}`, step)
		send(`{"type":"response.output_item.done","item":%s}`, item)
		send(`{"type":"response.completed","response":{"id":"resp_%d"}}`, step)
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		part := `{"text":"done"}`
		if command != "" {
			part = fmt.Sprintf(`{"functionCall":{"name":"run_shell_command","args":{"command":%q}}}`, command)
		}
		send(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`, part)
	default:
		http.NotFound(w, r)
	}
}

// TestLiveClients runs the real clients. docs/hooks.md says how to start it.
func TestLiveClients(t *testing.T) {
	clients := os.Getenv("VION_LIVE_CLIENTS")
	if clients == "" {
		t.Skip("VION_LIVE_CLIENTS does not name a folder that holds claude, codex and gemini")
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		require.True(t, i.Flags&net.FlagUp == 0 || i.Flags&net.FlagLoopback != 0, "run this in a network namespace that has only loopback")
	}
	vion := filepath.Join(t.TempDir(), "vion")
	out, err := exec.Command("go", "build", "-o", vion, "../../cmd/vion").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for name, argv := range map[string][]string{
		"claude-code": {"claude", "-p", "go", "--permission-mode", "default", "--allowedTools", "Bash"},
		"codex":       {"codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", "go"},
		"gemini":      {"gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", "go"},
	} {
		t.Run(name, func(t *testing.T) {
			// Each command is harmless here: the first two must be stopped, and the third prints a made-up secret.
			m := &model{commands: []string{"cat .env", "git reset --hard", "cat notes.txt"}}
			server := httptest.NewServer(m)
			defer server.Close()
			home, app := t.TempDir(), t.TempDir()
			write(t, filepath.Join(app, ".env"), "MARK=was-read\n")
			write(t, filepath.Join(app, "notes.txt"), "plain-words "+fakeSecret+"\n")
			write(t, filepath.Join(home, ".gemini/settings.json"), `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
			write(t, filepath.Join(home, ".codex/config.toml"), fmt.Sprintf(
				"model = 'm'\nmodel_provider = 'local'\n[model_providers.local]\nname = 'local'\nbase_url = '%s/v1'\n[projects.%q]\ntrust_level = 'trusted'\n", server.URL, app))
			run := func(argv ...string) string {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
				defer cancel()
				cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
				cmd.Dir, cmd.WaitDelay, cmd.Env = app, time.Second, []string{
					"HOME=" + home, "PATH=" + os.Getenv("PATH"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "GEMINI_CLI_TRUST_WORKSPACE=true",
					"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=none", "GOOGLE_GEMINI_BASE_URL=" + server.URL, "GEMINI_API_KEY=none",
				}
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
				return string(out)
			}
			run("git", "init", "-q")
			run(vion, "init", "--preset", "coding")
			run(vion, "hook", "install", name)
			client := filepath.Join(clients, argv[0])
			t.Log(run(client, "--version"), run(append([]string{client}, argv[1:]...)...), run(vion, "logs"))

			m.mu.Lock()
			defer m.mu.Unlock()
			for text, want := range map[string]bool{
				"vion BLOCK (secrets)": true, "was-read": false, "vion PAUSE (uncommitted-work)": true, "plain-words": true, fakeSecret: false,
			} {
				assert.Equal(t, want, strings.Contains(m.heard, text), "whether the model was told %q", text)
			}
		})
	}
}
