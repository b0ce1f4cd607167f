package compose

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
)

// recoveryMount is the deployment's folder within the container of a recovery.
const recoveryMount = "/deployment"

// recovery is how `dataprism recover` is run beside a deployment's containers.
type recovery struct {
	// out is the absolute path of the containers' folders, and name that of their project.
	out, name string
	// privacy names the replica whose folder and networks are used.
	privacy string
	tag     string
	// archive is the absolute path of the archived segments, if there are any.
	archive         string
	yes, unverified bool
}

func recoverCommand() *cobra.Command {
	var r recovery
	cmd := &cobra.Command{
		Use: "recover DIR", Short: "Run recover in a container beside those that are up", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.locate(args[0]); err != nil {
				return err
			}
			if err := checkImages(cmd.Context(), []string{developmentImage.tagged(r.tag)}); err != nil {
				return err
			}
			run := exec.CommandContext(cmd.Context(), "docker", r.arguments(containerUser())...) //nolint:gosec // no shell is involved
			run.Cancel = func() error { return run.Process.Signal(os.Interrupt) }                // docker passes that on
			run.Stdout = cmd.OutOrStdout()
			run.Stderr = cmd.ErrOrStderr()
			if err := run.Run(); err != nil {
				return fmt.Errorf("in the container, which needs those of the bus, audit and privacy to be running: %w", err)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&r.yes, "yes", false, "recover, and not only say what was found")
	cmd.Flags().BoolVar(&r.unverified, "unverified", false, "read the log without verifying it first")
	cmd.Flags().StringVar(&r.archive, "archive", "", "the folder of the archived segments, to read them too")
	cmd.Flags().StringVar(&r.tag, "tag", defaultTag, "the tag of Data Prism's images")
	return cmd
}

func (r *recovery) locate(dir string) (err error) {
	r.out, err = filepath.Abs(filepath.Join(dir, outFolder))
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(r.out, marker)); err != nil {
		return fmt.Errorf("%s has not been run in containers: %w", dir, err)
	}
	r.privacy = "privacy"
	if _, err := os.Stat(filepath.Join(r.out, "privacy-1")); err == nil {
		r.privacy = "privacy-1"
	}
	if r.archive != "" {
		r.archive, err = filepath.Abs(r.archive)
		if err != nil {
			return err
		}
	}
	r.name, err = projectName(dir)
	return err
}

// arguments returns those of docker. The container shares a privacy replica's networks, so it
// reaches the bus and no witness. It can write to no file.
func (r *recovery) arguments(uid, gid int) []string {
	mount := func(from, to string) string { return "--volume=" + from + ":" + to + ":ro" }
	docker := []string{
		"run", "--rm", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges:true",
		fmt.Sprintf("--user=%d:%d", uid, gid),
		"--network=container:" + r.name + "-" + r.privacy,
		mount(filepath.Join(r.out, r.privacy), recoveryMount+"/privacy"),
		mount(filepath.Join(r.out, "audit"), recoveryMount+"/audit"),
	}
	command := []string{developmentImage.tagged(r.tag), "recover", recoveryMount, "--offline"}
	if r.archive != "" {
		docker = append(docker, mount(r.archive, "/archive"))
		command = append(command, "--archive=/archive")
	}
	if r.unverified {
		command = append(command, "--unverified")
	}
	if r.yes {
		command = append(command, "--yes")
	}
	return slices.Concat(docker, command)
}
