package connector

import (
	"fmt"
	"os"
	"regexp"
)

// Setting is text that may hold ${NAME} references to the environment. Only
// the orchestrator expands them.
type Setting string

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// HasReference reports whether the setting depends on the environment.
func (s Setting) HasReference() bool { return reference.MatchString(string(s)) }

// Expand returns the setting with its references filled in.
func (s Setting) Expand() (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(string(s), func(ref string) string {
		name := ref[2 : len(ref)-1]
		value := os.Getenv(name)
		if value == "" && err == nil {
			err = fmt.Errorf("the environment variable %s is not set; set it for the orchestrator", name)
		}
		return value
	})
	return expanded, err
}
