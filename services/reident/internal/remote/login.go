package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/services/reident/internal/login"
)

// standardOutput, as login's --token-file, prints the token.
const standardOutput = "-"

type loginFlags struct {
	issuerCAFile string
	noBrowser    bool
	timeout      time.Duration
	maxAge       time.Duration
	acrValues    []string
}

func loginCommand() *cobra.Command {
	var f loginFlags
	c := newClient("login", "Sign in with your browser, and save the token for the other commands", cobra.NoArgs,
		func(c *client, _ []string) error { return c.login(f) })
	flags := c.cmd.Flags()
	flags.StringVar(&c.tokenFile, "token-file", "", "write the token to this file, or with - to standard output, and not to your config folder")
	flags.StringVar(&c.caFile, "ca-file", "", caFileUsage)
	flags.StringVar(&f.issuerCAFile, "issuer-ca-file", "", "the CA of the identity provider's certificate, if the system does not trust it")
	flags.BoolVar(&f.noBrowser, "no-browser", false, "only print the URL to visit")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "how long to wait for the sign-in")
	flags.DurationVar(&f.maxAge, "max-age", 0, "have the provider ask who you are again, unless it did within this time; 0 always asks")
	flags.StringSliceVar(&f.acrValues, "acr-values", nil, "ask for one of these classes of sign-in, as the provider names them, the preferred one first")
	return c.cmd
}

func logoutCommand() *cobra.Command {
	return newClient("logout", "Delete the token that login saved for a URL", cobra.NoArgs, logout).cmd
}

func (c *client) login(f loginFlags) error {
	if f.timeout <= 0 || f.maxAge < 0 {
		return cli.Usage("--timeout must be positive, and --max-age must not be negative")
	}
	base, err := c.base()
	if err != nil {
		return err
	}
	keep, err := c.tokenKeeper(base)
	if err != nil {
		return err
	}
	flow, err := c.loopbackFlow(base, f)
	if err != nil {
		return err
	}

	errLate := fmt.Errorf("nobody signed in within %s; run login again", f.timeout)
	ctx, cancel := context.WithTimeoutCause(c.cmd.Context(), f.timeout, errLate)
	defer cancel()
	c.bearer, err = flow.SignIn(ctx)
	if err != nil {
		return err
	}
	// A token for another audience, or without a role, is better found out now than at its first use.
	if _, err := c.exchange(http.MethodGet, "/requests", nil); err != nil {
		return fmt.Errorf("you signed in, but a trial of the token failed, so it was not saved: %w", err)
	}
	if err := keep(c.bearer); err != nil {
		return fmt.Errorf("cannot save the token: %w", err)
	}
	c.cmd.PrintErrf("Signed in to %s.\n", base)
	if c.tokenFile == "" && os.Getenv(tokenEnv) != "" {
		c.cmd.PrintErrf("%s is set, and is used in place of this sign-in until you unset it.\n", tokenEnv)
	}
	return nil
}

// tokenKeeper returns what puts the token where the person wants it.
func (c *client) tokenKeeper(base string) (func(secret.Text) error, error) {
	switch c.tokenFile {
	case "":
		path, err := savedPath(base)
		if err != nil {
			return nil, fmt.Errorf("there is no folder to save the token in, so give --token-file: %w", err)
		}
		return func(token secret.Text) error { return saveToken(path, base, token) }, nil
	case standardOutput:
		return func(token secret.Text) error {
			_, err := fmt.Fprintln(c.cmd.OutOrStdout(), token.Reveal())
			return err
		}, nil
	default:
		// The file is replaced, which must not happen to a device or a link.
		if info, err := os.Lstat(c.tokenFile); err == nil && !info.Mode().IsRegular() {
			return nil, cli.Usage("--token-file must be a regular file, or - for standard output")
		}
		return func(token secret.Text) error { return durable.WriteFile(c.tokenFile, []byte(token.Reveal()+"\n")) }, nil
	}
}

func (c *client) loopbackFlow(base string, f loginFlags) (login.Loopback, error) {
	metadata, err := c.metadata(base)
	if err != nil {
		return login.Loopback{}, err
	}
	web, err := httpClient(f.issuerCAFile)
	if err != nil {
		return login.Loopback{}, fmt.Errorf("--issuer-ca-file: %w", err)
	}
	demands := map[string]string{}
	if c.cmd.Flags().Changed("max-age") {
		demands["max_age"] = strconv.Itoa(int(f.maxAge.Seconds()))
	}
	if len(f.acrValues) > 0 {
		demands["acr_values"] = strings.Join(f.acrValues, " ")
	}
	return login.Loopback{
		Issuer:   metadata.Issuers[0],
		Client:   metadata.CLI,
		Scopes:   metadata.Scopes,
		Demands:  demands,
		HTTP:     web,
		CheckURL: func(text string) error { return checkProviderURL(text, base) },
		Show:     func(address string) { c.showSignIn(address, f.noBrowser) },
	}, nil
}

// metadata asks reident where to sign in. It sends no token.
func (c *client) metadata(base string) (login.Metadata, error) {
	req, err := http.NewRequestWithContext(c.cmd.Context(), http.MethodGet, base+login.MetadataPath, nil)
	if err != nil {
		return login.Metadata{}, err
	}
	res, err := c.send(req)
	if err != nil {
		return login.Metadata{}, err
	}
	if res.status == http.StatusNotFound {
		return login.Metadata{}, errors.New("this URL does not say how to sign in; check it, and that reident's config has a cli section")
	}
	if res.status != http.StatusOK {
		return login.Metadata{}, fmt.Errorf("the reply has status %d; check that the URL is the url of reident's config", res.status)
	}
	metadata, err := decode[login.Metadata](res.body)
	if err != nil || len(metadata.Issuers) == 0 || metadata.CLI.ID == "" {
		return login.Metadata{}, errNotReident
	}
	// RFC 9728 demands this, so that a host cannot pass on another's metadata as it is.
	if metadata.Resource != base {
		return login.Metadata{}, fmt.Errorf("this reident says that its URL is %s; log in with that, if you trust it", printable(metadata.Resource))
	}
	return metadata, nil
}

// checkProviderURL allows plain HTTP only where reident itself is reached so, which is in development.
func checkProviderURL(text, base string) error {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil {
		return errors.New("must be a URL with a host, and with no user name")
	}
	isDevelopment := strings.HasPrefix(base, "http:") && isLoopbackHTTP(u)
	if u.Scheme != "https" && !isDevelopment {
		return errors.New("must be https, unless both it and reident are on loopback")
	}
	return nil
}

func (c *client) showSignIn(address string, noBrowser bool) {
	c.cmd.PrintErrf("Sign in at this address, in a browser on this machine:\n\n  %s\n\n", address)
	if noBrowser {
		return
	}
	// Standard output may be where the token goes, and a browser's own messages help nobody.
	browser.Stdout = nil
	browser.Stderr = nil
	go func() { // some openers return only when the browser is closed
		if browser.OpenURL(address) != nil {
			c.cmd.PrintErrln("No browser could be opened, so open the address yourself.")
		}
	}()
}

func logout(c *client, _ []string) error {
	base, err := c.base()
	if err != nil {
		return err
	}
	path, err := savedPath(base)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		c.cmd.PrintErrf("No token is saved for %s.\n", base)
		return nil
	}
	if err != nil {
		return err
	}
	c.cmd.PrintErrf("The token for %s is deleted. Your browser may still be signed in at the identity provider.\n", base)
	return nil
}
