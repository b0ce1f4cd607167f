package stack

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
)

// Tests take their ports from below those that init picks, with or without
// --free-ports, and those that the system gives to outgoing connections.
const (
	firstPort = 3000
	portCount = 5000
)

// FreeAddress returns a loopback address that nothing uses, and that no other
// test is given until this one has ended.
//
// A TCP port is unbound before its service starts and while it restarts, so
// finding it free is not enough. The test also holds the UDP port of the same
// number, as a lock that works across test processes and cannot outlive one.
func (s *Stack) FreeAddress() string {
	s.t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount))
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		s.t.Cleanup(func() { _ = lock.Close() })
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue
		}
		Check(s.t, listener.Close())
		return address
	}
	s.t.Fatal("no free port")
	return ""
}

var loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// moveToFreePorts replaces each address that init wrote with one of FreeAddress, but for those to keep.
func (s *Stack) moveToFreePorts(keep ...string) {
	s.t.Helper()
	moved := map[string]string{}
	for _, address := range keep {
		moved[address] = address
	}
	move := func(address string) string {
		if moved[address] == "" {
			moved[address] = s.FreeAddress()
		}
		return moved[address]
	}
	paths, err := filepath.Glob(s.Path("*/*.yaml"))
	Check(s.t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		Check(s.t, err)
		Check(s.t, os.WriteFile(path, []byte(loopbackAddress.ReplaceAllStringFunc(string(content), move)), 0o600))
	}
}
