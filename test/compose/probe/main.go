//go:build linux

// Command probe runs in another container's network namespace.
//
//	probe dial ADDRESS...   prints those that accept a connection
//	probe get URL           prints a response's body
//
// An address that starts with ~ is on a network to which the host has no route.
// It is tried with a hop limit of one, so that no packet leaves the machine.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

func main() {
	if os.Args[1] == "dial" {
		dial(os.Args[2:])
	} else if err := get(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func dial(targets []string) {
	var all sync.WaitGroup
	for _, target := range targets {
		all.Go(func() {
			dialer := net.Dialer{Timeout: 3 * time.Second}
			address, near := strings.CutPrefix(target, "~")
			if near {
				dialer.Control = oneHop
			}
			if conn, err := dialer.Dial("tcp", address); err == nil {
				fmt.Println(target)
				_ = conn.Close()
			}
		})
	}
	all.Wait()
}

func oneHop(_, _ string, conn syscall.RawConn) (err error) {
	controlErr := conn.Control(func(fd uintptr) { err = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_TTL, 1) })
	return errors.Join(err, controlErr)
}

func get(url string) error {
	res, err := (&http.Client{Timeout: 20 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	_, err = io.Copy(os.Stdout, res.Body)
	return err
}
