package remote

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
)

func revealCommand() *cobra.Command {
	const short = "Ask for a text with its real values; under a permit, print it at once"
	var q foureyes.Question
	var stated int
	cmd := command("reveal [FILE] --purpose P", short, cobra.MaximumNArgs(1),
		func(c *client, args []string) error { return c.reveal(q, args, stated) })
	cmd.Long = short + ".\n\nThe text is read from FILE, or else from standard input. An agent chose what is in it, so you\n" +
		"confirm how many subjects it names: at a prompt on a terminal, or with --subjects."
	addPurposeFlags(cmd, &q)
	addOneScopeFlags(cmd, &q.Where)
	cmd.Flags().IntVar(&stated, "subjects", 0, "how many subjects you expect the text to name; any other number is refused")
	return cmd
}

func (c *client) reveal(q foureyes.Question, args []string, stated int) error {
	text, err := c.textToReveal(args)
	if err != nil {
		return err
	}
	named := len(marks.Subjects(text))
	if err := c.confirmSubjects(named, stated); err != nil {
		return err
	}
	q.Text = text
	asked, err := c.ask("/reveals", q)
	if err != nil {
		return err
	}
	// A reident of another release may find more in a text than this command does.
	if asked.Subjects != named {
		return fmt.Errorf("reident finds %s in the text, and you confirmed %d; collect or cancel request %s",
			plain.Count(asked.Subjects, "subject"), named, printable(asked.ID))
	}
	return c.collectOrPrintID(asked)
}

func (c *client) textToReveal(args []string) (string, error) {
	path := standardInput
	if len(args) == 1 {
		path = args[0]
	}
	text, err := c.read(path, marks.MaxText)
	// The error of a file that cannot be opened repeats its name, which may be the text itself.
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return "", fmt.Errorf("cannot read the file: %w; give the text in a file or on standard input", failure.Err)
	}
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		return "", cli.Usage("the text is empty; give it in a file or on standard input")
	}
	return text, marks.Check(text)
}

// confirmSubjects returns nil once the person has agreed to the number of subjects that a text names.
func (c *client) confirmSubjects(named, stated int) error {
	count := plain.Count(named, "subject")
	if c.cmd.Flags().Changed("subjects") {
		if stated != named {
			return fmt.Errorf("the text names %s, and --subjects says %d; nothing was asked", count, stated)
		}
		return nil
	}
	if !isTerminal(os.Stderr) {
		return cli.Usage("the text names %s; if you expect that, confirm it with --subjects", count)
	}
	answer, err := c.prompt(fmt.Sprintf("The text names %s. Ask for their real values? [y/N] ", count))
	if err != nil {
		return err
	}
	if !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return errors.New("not confirmed; nothing was asked")
	}
	return nil
}
