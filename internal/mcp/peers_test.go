package mcp

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const peers = "testdata/peers"

// lacking skips a test for want of a peer. Where CI is true, the peers must be there.
func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// node returns the Node.js that MCP_NODE names, or else the one on PATH.
func node(t *testing.T, version string) string {
	program := cmp.Or(os.Getenv("MCP_NODE"), "node")
	if exec.Command(program, "-e", "process.exit(parseInt(process.versions.node) < "+version+" ? 1 : 0)").Run() != nil {
		lacking(t, "needs Node.js "+version+" or later, on PATH or in MCP_NODE")
	}
	if _, err := os.Stat(peers + "/node_modules"); err != nil {
		lacking(t, "needs: npm ci --ignore-scripts --prefix internal/mcp/"+peers)
	}
	return program
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%.4000s", out)
}

func TestOfficialClientAndFilesystemServer(t *testing.T) {
	program, vion := node(t, "20"), filepath.Join(t.TempDir(), "vion.exe")
	t.Parallel()
	build := exec.Command("go", "build", "-o", vion, "../../cmd/vion")
	build.Env = startEnv
	run(t, build)
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	start := exec.Command(vion, "init", "--preset", "coding")
	start.Dir = workspace
	run(t, start)
	run(t, exec.Command(program, peers+"/filesystem.js", vion, workspace))
}

func TestConformanceIsTheSameThroughTheProxy(t *testing.T) {
	program, everything := node(t, "24"), os.Getenv("MCP_EVERYTHING_SERVER")
	if everything == "" {
		lacking(t, "needs MCP_EVERYTHING_SERVER, the path of go-sdk's conformance/everything-server")
	}
	t.Parallel()
	for revision, stateless := range map[string]string{"2025-11-25": "false", "2026-07-28": "true"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			summary := func(address string) []string {
				out, _ := exec.Command(program, peers+"/node_modules/@modelcontextprotocol/conformance/dist/index.js",
					"server", "--url", address, "--spec-version", revision, "--suite", "all").CombinedOutput() // the summary tells
				lines := regexp.MustCompile(`(?m)^.*: \d+ passed, \d+ failed.*$`).FindAllString(string(out), -1)
				require.Greater(t, len(lines), 20, "%.4000s", out)
				return lines
			}
			// Each run has a server of its own, since scenarios change its tools.
			direct := summary(startServer(t, everything, "-stateless="+stateless))
			f := deploy(t)
			f.Wait = 0
			proxied := summary(f.serve(startServer(t, everything, "-stateless="+stateless)))
			assert.Equal(t, direct, proxied)
			assert.Contains(t, proxied[len(proxied)-1], " 0 failed")
			assert.Contains(t, f.ledger(), "mcp__shop__test_simple_text")
			t.Log(proxied[len(proxied)-1])
		})
	}
}

func startServer(t *testing.T, program string, args ...string) (address string) {
	free, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	address = free.Addr().String()
	free.Close()
	server := exec.Command(program, append(args, "-http", address)...)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}, patience, 10*time.Millisecond)
	return "http://" + address + "/mcp"
}
