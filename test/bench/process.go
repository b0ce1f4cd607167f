package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// roleEnv tells a copy of this program which of the baselines' processes it is.
const roleEnv = "DATAPRISM_BENCH_ROLE"

// role is a service of the baseline pipeline, or with no name the sources.
type role struct {
	Name     identity.Name
	Baseline baseline
}

// play serves on the listener that the parent opened.
func play(encoded string) error {
	var r role
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err = errors.Join(err, json.Unmarshal([]byte(encoded), &r)); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	service.TuneRuntime()
	if r.Name == "" {
		return serveSources(ctx, listener)
	}
	return r.Baseline.serve(ctx, r.Name, listener)
}

// processes are those that one part of the benchmark has started.
type processes struct {
	running []*exec.Cmd
	logs    *os.File
	// slowDisk, if set, is what each of their syncs takes longer.
	slowDisk time.Duration
}

func (p *processes) start(cmd *exec.Cmd) (err error) {
	cmd.Stdout, cmd.Stderr = p.logs, p.logs
	if p.slowDisk > 0 {
		err = startWithSlowDisk(cmd, p.slowDisk)
	} else {
		err = cmd.Start()
	}
	if err == nil {
		p.running = append(p.running, cmd)
	}
	return err
}

// spawn starts a role, and returns its address.
func (p *processes) spawn(r role) (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return "", err
	}
	defer file.Close()
	self, selfErr := os.Executable()
	encoded, err := json.Marshal(r)
	if err = errors.Join(err, selfErr); err != nil {
		return "", err
	}
	return listener.Addr().String(), p.start(&exec.Cmd{Path: self, Env: append(os.Environ(), roleEnv+"="+string(encoded)), ExtraFiles: []*os.File{file}})
}

// stop ends them, the last first.
func (p *processes) stop() {
	for len(p.running) > 0 {
		last := p.running[len(p.running)-1]
		p.running = p.running[:len(p.running)-1]
		_ = last.Process.Signal(syscall.SIGTERM) // it may have ended by itself
		_ = last.Wait()
	}
}

// await waits for a condition.
func await(ctx context.Context, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for !holds() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("waiting until %s: %w", what, ctx.Err())
		}
	}
	return nil
}

// gauge is a figure of a process that Linux keeps.
type gauge struct {
	file    string
	pattern *regexp.Regexp
	unit    float64
}

var (
	residentMB = gauge{"status", regexp.MustCompile(`VmRSS:\s*(\d+)`), 1024 / 1e6}
	peakMB     = gauge{"status", regexp.MustCompile(`VmHWM:\s*(\d+)`), 1024 / 1e6}
	cpuSeconds = gauge{"stat", regexp.MustCompile(`\) (?:\S+ ){11}(\d+) (\d+)`), 0.01}
)

// of returns the gauge of each process.
func (g gauge) of(pids map[string]int) (map[string]float64, error) {
	values := map[string]float64{}
	for name, pid := range pids {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, g.file))
		match := g.pattern.FindSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%s has ended, or this is not Linux: %w", name, err)
		}
		for _, part := range match[1:] {
			n, _ := strconv.ParseFloat(string(part), 64) // digits
			values[name] += n * g.unit
		}
	}
	return values, nil
}
