package replay_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/replay"
	"github.com/vion-runtime/vion/orchestrator"
)

const (
	dev   = "VION-DEV-001"
	payer = "VION-FIN-001"

	lawPath      = "constitution/VION.md"
	identityPath = "constitution/IDENTITY.md"

	lawText = "# VION.md\n\n## Settings\n\n- Edits: pending\n\n## Imports\n\n" +
		"- `vion:secrets`\n- `vion:machine`\n- `vion:repository`\n- `vion:infrastructure`\n\n## Rules\n\n"

	identityText = "# IDENTITY.md\n\n```\nAGENT_ID : VION-DEV-001\nAGENT_NAME : Coding Agent\nSTATUS : ACTIVE\n" +
		"PERMISSIONS :\n  - Anything : EXECUTE\n```\n\n" +
		"```\nAGENT_ID : VION-FIN-001\nAGENT_NAME : Billing Agent\nSTATUS : ACTIVE\n" +
		"PERMISSIONS :\n  - Read invoices : READ\n  - Pay invoices : EXECUTE\n  - Issue refunds : ASK\n  - Delete customer records : DENIED\n" +
		"RISK_CAPS :\n  - Maximum $500 per transaction\n  - Maximum $1,000 per day\n```\n"
)

// A site is a real deployment in a scratch folder.
type site struct {
	t require.TestingT
	*orchestrator.Governor
	owner orchestrator.Owner
	token string
}

// isolate keeps deployments from the real home folder and environment.
func isolate(tb testing.TB) {
	home := tb.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "XDG_CONFIG_HOME"} {
		tb.Setenv(name, home)
	}
	for _, name := range []string{"VION_AUTH_TOKEN", "VION_DIR", "TELEGRAM_BOT_TOKEN", "TELEGRAM_CHAT_ID", "DRY_RUN_DEFAULT"} {
		tb.Setenv(name, "")
		require.NoError(tb, os.Unsetenv(name))
	}
}

func found(t require.TestingT, dir string) *site {
	for path, text := range map[string]string{lawPath: lawText, identityPath: identityText, "src/main.go": "", "src/id_rsa": "", "build/out": ""} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644))
	}
	founding, err := orchestrator.Init(dir, orchestrator.InitOptions{})
	require.NoError(t, err)
	gov, err := orchestrator.Open(dir, orchestrator.Brief())
	require.NoError(t, err)
	return &site{t, gov, gov.Owner(founding.Token.Value), founding.Token.Value}
}

func newSite(tb testing.TB) *site {
	isolate(tb)
	s := found(tb, tb.TempDir())
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

func shell(command string) orchestrator.Call {
	call := orchestrator.Call{Action: effect.Shell(command)}
	call.Agent = dev
	return call
}

func task(agent, intent string) orchestrator.Call {
	return orchestrator.Call{Action: effect.Action{Agent: agent, Intent: intent}}
}

func (s *site) expect(status constitution.Status, call orchestrator.Call) orchestrator.Verdict {
	v, err := s.Guard(context.Background(), call)
	require.NoError(s.t, err)
	require.Equal(s.t, status, v.Status, v.Reason)
	return v
}

func (s *site) propose(path, text string) *orchestrator.Amendment {
	amendment, err := s.owner.Propose(context.Background(), orchestrator.Draft{Files: map[string]string{path: text}})
	require.NoError(s.t, err)
	return amendment
}

func (s *site) amend(path, text string) {
	_, _, err := s.owner.Ratify(context.Background(), s.propose(path, text), true)
	require.NoError(s.t, err)
}

func verify(t require.TestingT, path string) replay.Verification {
	v, err := replay.Verify(context.Background(), path, math.MaxUint64, nil)
	require.NoError(t, err)
	require.Equal(t, v.Decisions, v.Agreed+v.Mismatched+v.Unrepeatable.Total)
	return v
}

// forge copies the ledger with one entry edited, and links the chain anew as a forger would.
func (s *site) forge(seq uint64, edit func(line string) string) string {
	data, err := os.ReadFile(s.LedgerPath())
	require.NoError(s.t, err)
	lines := bytes.Split(bytes.TrimSuffix(data, []byte("\n")), []byte("\n"))
	edited := edit(string(lines[seq-1]))
	require.NotEqual(s.t, string(lines[seq-1]), edited)
	lines[seq-1] = []byte(edited)
	for i := int(seq); i < len(lines); i++ {
		hash := tlog.RecordHash(lines[i-1])
		_, link, _ := bytes.Cut(lines[i], []byte(`"prev":"`))
		hex.Encode(link, hash[:])
	}
	path := filepath.Join(s.Dir(), "forged.jsonl")
	require.NoError(s.t, os.WriteFile(path, append(bytes.Join(lines, []byte("\n")), '\n'), 0o600))
	return path
}

func swap(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func fakeKey() string { return "ghp" + "_" + strings.Repeat("aB3dE6gH9", 4) }
