package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAWorkspaceIsRefusedWhereTheModelCouldReplaceTheEvidence(t *testing.T) {
	const text = "version: 1\nidentity: {ca_file: ca.crt, cert_file: tls.crt, key_file: tls.key}\nbus: [tls://localhost:1]\n" +
		"audit_key_file: audit.key\nobligations_file: obligations.yaml\nnamespace: host/claude-code\n"
	root, err := Resolve(t.TempDir())
	if err := errors.Join(err, os.MkdirAll(root+"/project/deployment/proofs", 0o700), os.Mkdir(root+"/work", 0o700),
		os.WriteFile(root+"/project/deployment/proofs/config.yaml", []byte(text), 0o600),
		os.Symlink("../project", root+"/work/link"), os.Symlink("work", root+"/alias"), os.Symlink("project", root+"/elsewhere")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, dir, workspace, log, want string }{
		{"beside it", "project/deployment", "work", "log", ""},
		{"holding it in the top folder", "project/deployment", "project", "project/deployment/log", ""},
		{"through a link outside", "elsewhere/deployment", "work", "log", ""},
		{"the deployment itself", "project/deployment", "project/deployment", "log", "Copy policy.yaml"},
		{"holding it further down", "project/deployment", ".", "log", "Move it out"},
		{"a part of it", "project/deployment", "project/deployment/proofs", "log", "Move it out"},
		{"through a link inside", "work/link/deployment", "work", "log", "Move it out"},
		{"through a link inside, by another name", "alias/link/deployment", "work", "log", "Move it out"},
		{"holding the log", "project/deployment", "work", "work/log", "Move it out"},
	} {
		cfg, err := Load(filepath.Join(root, c.dir))
		if err != nil {
			t.Fatal(err)
		}
		err = cfg.CheckWorkspace(filepath.Join(root, c.workspace), filepath.Join(root, c.log))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
