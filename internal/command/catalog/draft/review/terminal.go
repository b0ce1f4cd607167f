package review

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
)

var (
	errQuit        = errors.New("quit")
	errNoAnswers   = fmt.Errorf("%w, since the answers ended", errQuit)
	errInterrupted = errors.New("interrupted")
)

// terminal asks questions, of a person or of a script.
type terminal struct {
	lines *bufio.Scanner
	out   io.Writer
	// live is set if a person sees each question before answering it.
	live bool
}

func newTerminal(in io.Reader, out io.Writer) *terminal {
	t := &terminal{lines: bufio.NewScanner(in), out: out}
	t.lines.Buffer(nil, ruletext.MaxSize)
	if f, ok := in.(*os.File); ok {
		info, err := f.Stat()
		t.live = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return t
}

func (t *terminal) say(format string, args ...any) { fmt.Fprintf(t.out, format, args...) }

// ask returns the next line. The end of the input is errNoAnswers.
func (t *terminal) ask(ctx context.Context, prompt string) (string, error) {
	t.say("%s", prompt)
	scanned := make(chan bool, 1)
	go func() { scanned <- t.lines.Scan() }() // a read cannot be interrupted, and is left behind
	var more bool
	select {
	case more = <-scanned:
	case <-ctx.Done():
		t.say("\n")
		return "", errInterrupted
	}
	if !more || !t.live {
		t.say("\n")
	}
	switch line := t.lines.Text(); {
	case errors.Is(t.lines.Err(), bufio.ErrTooLong):
		return "", errors.New("an answer can have 64 KiB at most")
	case t.lines.Err() != nil:
		return "", t.lines.Err()
	case !more:
		return "", errNoAnswers
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return "", errors.New("the answers must be UTF-8")
	default:
		return strings.Join(strings.Fields(strings.Trim(line, "\uFEFF\x1a")), " "), nil
	}
}
