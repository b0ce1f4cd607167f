package doctor

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	asideMetric = "dataprism_reident_batches_aside"
	metricsTime = 4 * time.Second
	maxMetrics  = 4 << 20
)

// index asks the running reident, since only it can read its store. The config is nil if its folder is in another segment.
func (r *report) index(ctx context.Context, reident *config) {
	if reident == nil {
		return
	}
	aside, err := readGauge(ctx, string(reident.Ops), asideMetric)
	if err != nil {
		return // the check of its readiness says that it does not run here
	}
	r.add("reident: every index batch opens", checkAside(aside))
}

func checkAside(batches float64) error {
	if batches == 0 {
		return nil
	}
	return fmt.Errorf("batches set aside: %.0f, so their pseudonyms cannot be reversed; add the key that privacy sealed them to under index_key_files, "+
		"or the one that signed them under privacy_key_files, and restart reident; if that key is gone, run `dataprism-reident discard-aside`", batches)
}

// readGauge reads a metric without labels from a service on this machine.
func readGauge(ctx context.Context, opsListen, name string) (float64, error) {
	host, port, err := net.SplitHostPort(opsListen)
	if err != nil {
		return 0, err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	ctx, cancel := context.WithTimeout(ctx, metricsTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(host, port)+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	res, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	lines := bufio.NewScanner(io.LimitReader(res.Body, maxMetrics))
	for lines.Scan() {
		if value, found := strings.CutPrefix(lines.Text(), name+" "); found {
			return strconv.ParseFloat(value, 64)
		}
	}
	return 0, cmp.Or(lines.Err(), errors.New("the service has no such metric"))
}
