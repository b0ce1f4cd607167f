package deployment

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
)

// Free ports lie below the range that the system hands to outgoing connections,
// which could otherwise take one between init and up.
const (
	firstFree = 10000
	freeRange = 22000
	firstRest = 8710
)

// ports gives each name a loopback address.
type ports struct {
	free     bool
	assigned map[string]int
	next     int
}

func newPorts(free bool) *ports {
	if free {
		return &ports{free: true, assigned: map[string]int{}}
	}
	return &ports{assigned: map[string]int{"gateway": 8700, "reident": 8701, "issuer": 8702}, next: firstRest}
}

func (p *ports) address(name string) (string, error) {
	for tries := 0; p.assigned[name] == 0; tries++ {
		switch {
		case !p.free:
			p.assigned[name], p.next = p.next, p.next+1
		case tries == 1000:
			return "", errors.New("no free port on 127.0.0.1")
		default:
			p.assigned[name] = p.try()
		}
	}
	return loopback(p.assigned[name]), nil
}

// try returns a random port if it is free, or else 0.
func (p *ports) try() int {
	var random [4]byte
	rand.Read(random[:])
	port := firstFree + int(binary.BigEndian.Uint32(random[:])%freeRange)
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil || listener.Close() != nil || slices.Contains(slices.Collect(maps.Values(p.assigned)), port) {
		return 0
	}
	return port
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
