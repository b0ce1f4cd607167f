// Package settings prints the Claude Code settings that install the hook, and
// keep the model away from everything that a proof rests on.
package settings

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/proofs/config"
	"github.com/dataprism-go/dataprism/internal/command/proofs/inbox"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// The shapes of the host's settings.json.
type (
	file struct {
		DisableAllHooks bool                 `json:"disableAllHooks"`
		Env             map[string]string    `json:"env"`
		Hooks           map[string][]matcher `json:"hooks"`
		Permissions     permissions          `json:"permissions"`
		Sandbox         sandbox              `json:"sandbox"`
	}
	matcher struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}
	handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
	permissions struct {
		Bypass string   `json:"disableBypassPermissionsMode"`
		Deny   []string `json:"deny"`
	}
	sandbox struct {
		Enabled           bool       `json:"enabled"`
		FailIfUnavailable bool       `json:"failIfUnavailable"`
		AllowUnsandboxed  bool       `json:"allowUnsandboxedCommands"`
		Excluded          []string   `json:"excludedCommands"`
		Filesystem        filesystem `json:"filesystem"`
	}
	filesystem struct {
		DenyWrite []string `json:"denyWrite"`
		DenyRead  []string `json:"denyRead"`
	}
)

// Command returns settings.
func Command() *cobra.Command {
	var target string
	cmd := &cobra.Command{
		Use: "settings DIR WORKSPACE", Short: "Print the Claude Code settings that install the hook and protect it", Args: cobra.ExactArgs(2),
		Example: "  dataprism proofs settings ./deployment ./work > ./work/.claude/settings.json\n" +
			"  dataprism proofs settings ./deployment ./work --file /etc/claude-code/managed-settings.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := forDeployment(args[0], args[1], target, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return cli.PrintJSON(cmd.OutOrStdout(), settings)
		},
	}
	cmd.Flags().StringVar(&target, "file", "", "where you will save the settings, so that they protect it (default WORKSPACE/.claude/settings.json)")
	return cmd
}

func forDeployment(dir, workspace, target string, warnings io.Writer) (file, error) {
	cfg, err := config.Load(dir)
	if err != nil {
		return file{}, err
	}
	binary, err := os.Executable()
	if err == nil {
		binary, err = config.Resolve(binary)
	}
	if err != nil {
		return file{}, err
	}
	if workspace, err = config.Resolve(workspace); err != nil {
		return file{}, fmt.Errorf("the workspace: %w", err)
	}
	if err := cfg.CheckWorkspace(workspace, binary); err != nil {
		return file{}, err
	}
	// The hook would refuse a bad namespace in silence, and a sandbox may skip a path that does not exist.
	box, err := inbox.Open(string(cfg.Namespace))
	if err != nil {
		return file{}, err
	}
	box.Close()

	// Any settings file that the host reads could switch the hook off, and an MCP server runs outside the sandbox.
	own := filepath.Join(workspace, ".claude")
	guarded := append(cfg.Guarded(), binary, own, filepath.Join(own, "settings.json"), filepath.Join(workspace, ".mcp.json"))
	guarded = slices.Concat(guarded, userFiles(), searchPath(workspace, warnings))
	if target != "" {
		if target, err = filepath.Abs(target); err != nil {
			return file{}, err
		}
		guarded = append(guarded, target)
	}
	for _, path := range guarded {
		if config.Within(path, workspace) {
			return file{}, fmt.Errorf("the workspace is inside %s, all of which the model is denied; move the workspace out. "+
				"If that is the namespace's parent, you can put the namespace one folder deeper instead", path)
		}
	}
	return build(quote(binary)+" observe "+quote(string(cfg.Namespace)), guarded, cfg.Secrets())
}

// build denies each path twice: the sandbox holds the shell, and the permission rules the host's own tools.
func build(command string, guarded, secret []string) (file, error) {
	guarded, secret = slices.Compact(slices.Sorted(slices.Values(guarded))), slices.Compact(slices.Sorted(slices.Values(secret)))
	for _, path := range guarded {
		if isPattern(path) {
			return file{}, fmt.Errorf("the host would read %+q as a pattern, and might not protect it; rename it", path)
		}
	}
	every := []matcher{{"*", []handler{{"command", command}}}}
	return file{
		// The host reports the folder that its shell is in afterwards. This makes it the one that the command ran in.
		Env:         map[string]string{"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"},
		Hooks:       map[string][]matcher{"PostToolUse": every, "PostToolUseFailure": every},
		Permissions: permissions{Bypass: "disable", Deny: append(rules("Edit", guarded), rules("Read", secret)...)},
		Sandbox:     sandbox{Enabled: true, FailIfUnavailable: true, Filesystem: filesystem{guarded, secret}},
	}, nil
}

func isPattern(path string) bool {
	return strings.ContainsAny(path, `*?[]{}()\`) || strings.ContainsFunc(path, unicode.IsControl)
}

// rules covers each path and all below it. In a rule, an absolute path starts with two slashes.
func rules(tool string, paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, tool+"(/"+path+")")
		if info, err := os.Stat(path); err == nil && info.IsDir() || err != nil && filepath.Ext(path) != ".json" {
			all = append(all, tool+"(/"+path+"/**)")
		}
	}
	return all
}

// quote makes one word of a POSIX shell.
func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
