package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Secrets lists the files with which proofs could be forged.
func (c *Config) Secrets() []string {
	return []string{c.Dir, string(c.AuditKey), string(c.Identity.Key)}
}

// Guarded lists what the model must not be able to write.
func (c *Config) Guarded() []string {
	namespace := string(c.Namespace)
	return append([]string{namespace, filepath.Dir(namespace), string(c.ObligationsFile), c.File}, c.Secrets()...)
}

// CheckWorkspace refuses a resolved workspace in which the host's settings could
// not keep the model from anything guarded, or from any of more. They can deny
// an entry of the top folder. They cannot hold a link, nor a path further down,
// since the model could rename a folder above it and put its own there.
func (c *Config) CheckWorkspace(workspace string, more ...string) error {
	if workspace == c.Dir {
		return errors.New("the workspace is the deployment, which the model must not be able to write: it holds the keys and the policy in force. " +
			"Copy policy.yaml and catalog/ into a folder of their own, and name that as the workspace")
	}
	denied := slices.DeleteFunc(c.Guarded(), func(path string) bool {
		info, err := os.Lstat(path)
		return filepath.Dir(path) != workspace || Within(c.Dir, workspace) || err == nil && info.Mode()&fs.ModeSymlink != 0
	})
	exposed := func(path string) bool {
		return Within(workspace, path) && !slices.ContainsFunc(denied, func(entry string) bool { return Within(entry, path) })
	}
	for _, guarded := range slices.Concat([]string{c.named}, c.Guarded(), more) {
		resolved, _ := Resolve(guarded) // what does not exist yet is judged by its name
		reached := exposed(guarded) || exposed(resolved)
		for step := guarded; step != filepath.Dir(step) && !reached; step = filepath.Dir(step) {
			parent, err := Resolve(filepath.Dir(step))
			reached = err == nil && Within(workspace, parent) && exposed(filepath.Join(parent, filepath.Base(step)))
		}
		if reached {
			return fmt.Errorf("the workspace holds %s, which the model must not be able to write, where the model could replace it. "+
				"Move it out, or give the model a copy of policy.yaml and catalog/ in a folder of their own", guarded)
		}
	}
	return nil
}

// Within reports whether path is folder or lies below it, going by their names.
func Within(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}
