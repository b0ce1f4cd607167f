package schema

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestInstallChangesNothingButTheFirstLine(t *testing.T) {
	const comment = "# yaml-language-server: $schema="
	dir := t.TempDir()
	files := map[string][2]string{
		"policy.yaml":              {"a: 1", comment + "./schemas/policy.schema.json\na: 1"},
		"catalog/windows.YML":      {"\ufeffa: 1\r\n", "\ufeff" + comment + "../schemas/catalog.schema.json\r\na: 1\r\n"},
		"catalog/own.yaml":         {comment + "mine.json\n", comment + "mine.json\n"},
		"catalog/utf16.yaml":       {"\xff\xfea\x00", "\xff\xfea\x00"},
		"gateway/config.yaml":      {"---\n", comment + "../schemas/gateway.schema.json\n---\n"},
		"plugins/x/container.yaml": {"", comment + "../../schemas/container.schema.json\n"},
		"other/config.yaml":        {"a: 1", "a: 1"},
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content[0]), 0o400))
	}
	check(os.Symlink("../other/config.yaml", filepath.Join(dir, "catalog/link.yaml")))
	for _, pointed := range []int{4, 0} {
		done, err := Install(dir)
		if check(err); len(done.Pointed) != pointed || !slices.Equal(done.Left, []string{"catalog/link.yaml", "catalog/utf16.yaml"}) {
			t.Errorf("got %+v", done)
		}
		for name, content := range files {
			got, err := os.ReadFile(filepath.Join(dir, name))
			check(err)
			info, err := os.Stat(filepath.Join(dir, name))
			if check(err); string(got) != content[1] || info.Mode().Perm() != 0o400 {
				t.Errorf("%s is %q with mode %v", name, got, info.Mode())
			}
		}
	}
	if _, err := Install(filepath.Join(dir, "other")); err == nil {
		t.Error("a folder that is no deployment got schemas")
	}
}
