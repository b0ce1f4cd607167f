package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	detectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/detector/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

// One source holds all of these, so that the neighbours share its turns and its breaker too.
const (
	smallEntity = "PERSON"
	textEntity  = "REQUESTER"
	largeEntity = "PAYER"
	// largestEntity is also in further sources, which together fill the default max_call_bytes.
	largestEntity  = "MAJOR_PAYER"
	largestSources = 4
)

// The subjects for which the source does not send one small record at once.
const (
	slowSubject = iota + 1
	badSubject
	largeSubject
	textSubject
)

const (
	// slowReply is just within a source's default timeout.
	slowReply = 4 * time.Second
	// largeReply is just within the default max_source_bytes.
	largeReply = 8<<20 - 16<<10
	// paymentsPerStatement keeps the records of all the sources within the default max_records.
	paymentsPerStatement = 32
)

var statements = workload.Source{
	Entity: `fields: {payerId: {ref: SELF, owner: true}, payments: {` + strings.Replace(workload.Payments.Entity, ", owner: true", "", 1) + `}}`,
}

// neighbourFiles returns the policy and the catalogue.
func neighbourFiles(sources string) map[string][]byte {
	url := sources + "/neighbours"
	shared := workload.Directory.File("shared", url, smallEntity)
	shared = workload.Tickets.AppendEntity(shared, textEntity)
	shared = statements.AppendEntity(shared, largeEntity)
	shared = statements.AppendEntity(shared, largestEntity)
	files := map[string][]byte{"policy.yaml": []byte(benchPolicy), "catalog/shared.yaml": shared}
	for i := 1; i < largestSources; i++ {
		name := fmt.Sprint("further-", i)
		files["catalog/"+name+".yaml"] = statements.File(name, url, largestEntity)
	}
	return files
}

// largeRecords is statements of payments. Their values are short, which is what costs the most memory.
var largeRecords = sync.OnceValue(func() []byte {
	payer := workload.PersonOf(largeSubject)
	list := []byte{'['}
	for i := 0; ; i++ {
		payments := workload.AppendPaymentsFrom(nil, payer, i*paymentsPerStatement, paymentsPerStatement)
		statement := fmt.Appendf(nil, `{"payerId":%d,"payments":%s},`, payer.ID, payments)
		if len(list)+len(statement) > largeReply {
			return append(list[:len(list)-1], ']')
		}
		list = append(list, statement...)
	}
})

func serveNeighbours(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id == badSubject {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	records := workload.Directory.Records(nil, workload.PersonOf(id))
	switch id {
	case slowSubject:
		time.Sleep(slowReply)
	case largeSubject:
		records = largeRecords()
	case textSubject:
		records = workload.Tickets.Records(nil, workload.PersonOf(id))
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(records) // the client has gone
}

// hungPlugin is a detector that takes every request and answers none.
type hungPlugin struct {
	detectorv1.UnimplementedDetectorServiceServer
	// server is nil until the plugin has started.
	server *grpc.Server
}

func (p *hungPlugin) stop() {
	if p.server != nil {
		p.server.Stop()
	}
}

func (*hungPlugin) Detect(ctx context.Context, _ *detectorv1.DetectRequest) (*detectorv1.DetectResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// addTo starts the plugin, and lists it in the config of a site that is not yet up.
func (p *hungPlugin) addTo(ctx context.Context, s *site) error {
	const name = "plugin/hung"
	certs := filepath.Join(s.dir, "hung")
	if _, err := s.run(ctx, "cert", s.dir, name, certs); err != nil {
		return err
	}
	id, err := identity.Load(name, identity.Files{
		CA:   yamlconf.Path(filepath.Join(certs, "ca.crt")),
		Cert: yamlconf.Path(filepath.Join(certs, "tls.crt")),
		Key:  yamlconf.Path(filepath.Join(certs, "tls.key")),
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(id.ServerTLS())))
	detectorv1.RegisterDetectorServiceServer(server, p)
	p.server = server
	go func() { _ = server.Serve(listener) }() // it ends when it is stopped

	config, err := os.OpenFile(deployment.ConfigPath(s.dir, "privacy"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(config, "detector_plugins: {hung: {address: %q}}\n", listener.Addr())
	return errors.Join(err, config.Close())
}
