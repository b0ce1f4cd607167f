package settings

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatGivesACommandItsMeaningIsDenied(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("CLAUDE_CONFIG_DIR", "/config")
	t.Setenv("PATH", "/home/u/bin/:.::/work:/work/.venv/bin:/Files (x86)")
	var warnings strings.Builder
	settings, err := build("hook", append(userFiles(), searchPath("/work", &warnings)...), nil)
	if err != nil || strings.Count(warnings.String(), "warning: ") != 4 || settings.Env["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] != "1" {
		t.Fatalf("%v, %s%+v", err, &warnings, settings)
	}
	for _, path := range []string{
		"/home/u/.zshenv", "/home/u/.claude/shell-snapshots", "/home/u/.claude/settings.json", "/config/settings.json", "/home/u/bin", "/work/.venv/bin",
	} {
		if !slices.Contains(settings.Sandbox.Filesystem.DenyWrite, path) || !slices.Contains(settings.Permissions.Deny, "Edit(/"+path+")") {
			t.Errorf("the model may write %s", path)
		}
	}
}
