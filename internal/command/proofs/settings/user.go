package settings

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dataprism-go/dataprism/internal/command/proofs/config"
)

// userFiles lists the user's files that can add a hook, or that the host's shell
// reads before a command. One line in those makes a check mean `true`. The host's
// own folder is not denied whole, since the model writes its plans there.
func userFiles() (paths []string) {
	add := func(folder string, names ...string) {
		if filepath.IsAbs(folder) {
			for _, name := range names {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	home, _ := os.UserHomeDir() // without one there is nothing to deny
	add(home, ".claude.json", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".zshenv", ".zprofile", ".zshrc", ".zlogin")
	for _, folder := range []string{filepath.Join(home, ".claude"), os.Getenv("CLAUDE_CONFIG_DIR")} {
		add(folder, "settings.json", "shell-snapshots", "session-env", "hooks", "plugins", "agents", "skills", "commands")
	}
	add(os.Getenv("CLAUDE_CONFIG_DIR"), ".claude.json")
	return paths
}

// searchPath lists the folders of PATH, where a script could take a check's name.
// It warns of those that no rule can deny.
func searchPath(workspace string, warnings io.Writer) (folders []string) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) || isPattern(folder) || config.Within(folder, workspace) {
			fmt.Fprintf(warnings, "warning: the settings cannot deny %+q, which is in PATH; if the model can write there, start the host without it\n", folder)
		} else {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}
