package stack

import (
	"net"
	"net/http"
	"os"
	"strings"
)

// Replica runs a second process of a service, on ports of its own, and returns
// where it listens. Settings come as key, value, key, value.
func (s *Stack) Replica(service string, settings ...string) (address string) {
	s.t.Helper()
	free := func() string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Check(s.t, err)
		defer listener.Close()
		return listener.Addr().String()
	}
	address, ops, config := free(), free(), s.Read(service+"/config.yaml")
	config = strings.NewReplacer(s.Get(service, "listen"), address, s.Get(service, "ops_listen"), ops).Replace(config)
	for i := 0; i+1 < len(settings); i += 2 {
		config = setting(settings[i]).ReplaceAllString(config, "") + settings[i] + ": " + settings[i+1] + "\n"
	}
	path := service + "/replica.yaml"
	s.Write(path, config)

	logs, err := os.OpenFile(s.logPath, os.O_WRONLY|os.O_APPEND, 0)
	Check(s.t, err)
	defer logs.Close()
	cmd := Command(s.t, "dataprism", "serve", service, "--config", s.Path(path))
	cmd.Stderr = logs
	Check(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	Eventually(s.t, "the replica of "+service+" is ready", func() bool {
		res, err := http.Get("http://" + ops + "/readyz")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})
	return address
}
