package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/dataprism-go/dataprism/internal/base/textenc"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// standardInput stands in place of a file or a value.
const standardInput = "-"

var errNotUTF8 = cli.Usage("the input must be UTF-8 or UTF-16; save it again as UTF-8")

// read returns the text of a file, or of standard input, as UTF-8 of limit bytes at most.
func (c *client) read(path string, limit int) (string, error) {
	if path == standardInput {
		return c.readInput(limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return interruptibly(c.cmd.Context(), func() (string, error) { return readText(f, limit) })
}

func (c *client) readInput(limit int) (string, error) {
	if c.hasReadInput {
		return "", cli.Usage("only one thing can be read from standard input")
	}
	c.hasReadInput = true
	if isTerminal(os.Stdin) {
		c.cmd.PrintErrln("Type or paste it, and then press Ctrl-D on a line of its own.")
	}
	return interruptibly(c.cmd.Context(), func() (string, error) { return readText(c.cmd.InOrStdin(), limit) })
}

// readValue reads one value from standard input, without its line's end. That keeps
// it out of the shell's history and the list of processes.
func (c *client) readValue(limit int) (string, error) {
	if isTerminal(os.Stdin) {
		return c.prompt("Value: ")
	}
	value, err := c.readInput(limit + len("\r\n"))
	return strings.TrimRight(value, "\r\n"), err
}

// prompt asks the person for one line. It reads the terminal itself, so that no piped text can answer for them.
func (c *client) prompt(question string) (string, error) {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return "", fmt.Errorf("cannot ask you on the terminal: %w", err)
	}
	defer terminal.Close()
	c.cmd.PrintErr(question)
	return interruptibly(c.cmd.Context(), func() (string, error) {
		lines := bufio.NewScanner(terminal)
		lines.Scan() // at the end of input the line is empty
		return strings.TrimSpace(lines.Text()), lines.Err()
	})
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func readText(in io.Reader, limit int) (string, error) {
	errTooLong := fmt.Errorf("the input is longer than %d bytes", limit)
	// UTF-32 is the longest encoding: four bytes for each character, and for the byte order mark.
	maxEncoded := 4 * (limit + 1)
	data, err := io.ReadAll(io.LimitReader(in, int64(maxEncoded)+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxEncoded {
		return "", errTooLong
	}
	text, err := textenc.Decode(data, textenc.Of(data))
	if err != nil || !utf8.Valid(text) {
		return "", errNotUTF8
	}
	if len(text) > limit {
		return "", errTooLong
	}
	return string(text), nil
}

// interruptibly lets Ctrl-C end a wait for input. The signal only cancels ctx, and a
// read does not notice that.
func interruptibly(ctx context.Context, read func() (string, error)) (string, error) {
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		text, err := read()
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", errors.New("interrupted")
	}
}
