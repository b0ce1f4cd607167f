package hook

import (
	"path"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/format/observation"
)

func describeShell(o *observation.Observation, p object, failed bool) {
	input, response := objectOf(p["tool_input"]), objectOf(p["tool_response"])
	command, ok := member[string](input, "command")
	if !ok {
		return
	}
	o.Kind, o.CommandDigest = observation.Shell, observation.Digest(command)
	o.StdoutDigest, o.StderrDigest, o.ErrorDigest = digestOf(response, "stdout"), digestOf(response, "stderr"), digestOf(p, "error")
	// Links are not resolved: by now they could lead elsewhere than they did for the command.
	if folder := p.text("cwd"); path.IsAbs(folder) && len(folder) <= observation.MaxFolder {
		o.Folder = folder[:1] + strings.TrimRight(folder[1:], "/")
	}
	var code int
	switch {
	case input.flagged("run_in_background"), p.flagged("is_interrupt"), response.flagged("interrupted",
		"backgroundTaskId", "backgroundedByUser", "assistantAutoBackgrounded", "timedOutAfterMs"):
		return
	case failed:
		code, ok = failureCode(p.text("error"))
	default:
		code, ok = successCode(response)
	}
	if ok && observation.IsExitCode(code) {
		o.ExitCode = &code
	}
}

func digestOf(o object, name string) string {
	if text, ok := member[string](o, name); ok {
		return observation.Digest(text)
	}
	return ""
}

// successCode is for PostToolUse, which has no exit code: that the host sends it
// for a finished command means 0, unless the host has excused another code, as
// it does grep's 1. A host that does state a code is taken at its word.
func successCode(response object) (code int, ok bool) {
	_, finished := member[string](response, "stdout")
	for _, name := range []string{"exitCode", "exit_code", "returnCode", "code"} {
		if response[name] != nil {
			if code, finished = member[int](response, name); code != 0 || !finished {
				return code, finished
			}
		}
	}
	return 0, finished && !response.flagged("returnCodeInterpretation", "isError", "is_error")
}

// failureCode reads only the first line, since the rest is the command's own
// output. A failure never yields 0.
func failureCode(message string) (code int, ok bool) {
	first, rest, _ := strings.Cut(message, "\n")
	if strings.HasPrefix(rest, "Command timed out") || strings.HasPrefix(rest, "[Request interrupted") {
		return 0, false
	}
	for _, prefix := range []string{"Exit code ", "Error: Exit code ", "Command exited with non-zero status code "} {
		if digits, found := strings.CutPrefix(first, prefix); found {
			code, err := strconv.Atoi(strings.TrimSpace(digits))
			return code, err == nil && code != 0
		}
	}
	return 0, false
}
