// Package observation is the file that the hook writes for one tool call, and
// that ingest reads. Its shape is closed, and has no room for text of the call's
// input or output, nor for a word about how far it is to be trusted.
package observation

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Version is that of the format.
	Version = 1
	// MaxSize limits a file.
	MaxSize = 64 << 10
	// MaxFolder limits the path of a command's folder.
	MaxFolder = 4096
	// ClaudeCode is the only host so far.
	ClaudeCode = "claude-code"
)

// Kind says what sort of call was observed.
type Kind string

// The kinds.
const (
	// Answer is the result of a Data Prism tool.
	Answer Kind = "answer"
	// Shell is a shell command.
	Shell Kind = "shell"
	// Edit is a call of one of the host's tools that write files.
	Edit Kind = "edit"
	// Activity is any other call.
	Activity Kind = "activity"
)

// Why a file is not an observation.
var (
	ErrShape       = errors.New("it is not an observation of format version 1")
	ErrClaimsTrust = errors.New("it claims its own trust")
)

// Observation is what a host saw of one tool call.
type Observation struct {
	Version int    `json:"v"`
	Kind    Kind   `json:"kind"`
	Host    string `json:"host"`
	// Conversation is the host's session, which its subagents share.
	Conversation string `json:"conversation"`
	ToolUseID    string `json:"toolUseId"`
	// Subagent is set for a subagent's call, which can run beside the others.
	Subagent bool `json:"subagent,omitzero"`
	// Finished is when the hook ran. Started is that, less the duration that the host gave.
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`

	// CallID and AnswerDigest are an Answer's. Both are empty if the result was not readable as one.
	CallID       string `json:"callId,omitempty"`
	AnswerDigest string `json:"answerDigest,omitempty"`

	// Folder and Run are a Shell's.
	Folder string `json:"folder,omitempty"`
	Run
}

// Run is a shell command and how it ended.
type Run struct {
	CommandDigest string `json:"commandDigest,omitempty"`
	// ExitCode is nil where the host gave none.
	ExitCode     *int   `json:"exitCode,omitzero"`
	StdoutDigest string `json:"stdoutDigest,omitempty"`
	StderrDigest string `json:"stderrDigest,omitempty"`
	// ErrorDigest is of a failure's message, in which the host has joined both streams.
	ErrorDigest string `json:"errorDigest,omitempty"`
}

// Digest returns a SHA-256 in hex.
func Digest[T ~string | ~[]byte](data T) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}

func form(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var (
	// IsID reports whether text can stand as a host's id of a session or a call.
	IsID = form(`^[A-Za-z0-9_-]{1,128}$`)
	// IsCallID reports whether text has the form of Data Prism's call ids.
	IsCallID = form(`^[0-9A-Z]{26}$`)
	isDigest = form(`^[0-9a-f]{64}$`)
)

// Marshal returns the file.
func (o Observation) Marshal() ([]byte, error) {
	if !o.valid() {
		return nil, ErrShape
	}
	data, err := json.Marshal(o)
	return append(data, '\n'), err
}

// Parse reads a file. Its errors repeat nothing of it.
func Parse(data []byte) (o Observation, err error) {
	if json.Unmarshal(data, &o, json.RejectUnknownMembers(true)) == nil && o.valid() {
		return o, nil
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(data, &members) == nil && members["trust"] != nil {
		return Observation{}, ErrClaimsTrust
	}
	return Observation{}, ErrShape
}

func (o Observation) valid() bool {
	if o.Version != Version || o.Host != ClaudeCode || !IsID(o.Conversation) || !IsID(o.ToolUseID) ||
		o.Started.Unix() <= 0 || o.Finished.Before(o.Started) {
		return false
	}
	noAnswer, noShell := o.CallID == "" && o.AnswerDigest == "", o.Folder == "" && o.Run == Run{}
	switch o.Kind {
	case Answer:
		return noShell && (noAnswer || IsCallID(o.CallID) && isDigest(o.AnswerDigest))
	case Shell:
		return noAnswer && len(o.Folder) <= MaxFolder && (o.Folder == "" || strings.HasPrefix(o.Folder, "/")) && o.Run.valid()
	case Edit, Activity:
		return noAnswer && noShell
	}
	return false
}

func (r Run) valid() bool {
	for _, digest := range []string{r.StdoutDigest, r.StderrDigest, r.ErrorDigest} {
		if digest != "" && !isDigest(digest) {
			return false
		}
	}
	return isDigest(r.CommandDigest) && (r.ExitCode == nil || IsExitCode(*r.ExitCode))
}

// IsExitCode reports whether a process can end with a code.
func IsExitCode(code int) bool { return code >= 0 && code <= 255 }
