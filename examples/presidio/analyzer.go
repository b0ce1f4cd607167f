package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	detectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/detector/v1"
)

const (
	parallel = 8
	maxReply = 16 << 20
)

// errAnalyzer is all that is said of a failure: the analyzer's own error may quote the text.
var errAnalyzer = status.Error(codes.Unavailable, "the analyzer did not answer properly")

type analyzer struct {
	detectorv1.UnimplementedDetectorServiceServer
	url, language string
	entities      []string
	threshold     float64
}

func (a *analyzer) Detect(ctx context.Context, req *detectorv1.DetectRequest) (*detectorv1.DetectResponse, error) {
	res := &detectorv1.DetectResponse{Detections: make([]*detectorv1.Detection, len(req.GetTexts()))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, text := range req.GetTexts() {
		group.Go(func() (err error) {
			res.Detections[i], err = a.detect(ctx, text)
			return err
		})
	}
	if group.Wait() != nil {
		return nil, errAnalyzer
	}
	return res, nil
}

func (a *analyzer) detect(ctx context.Context, text string) (*detectorv1.Detection, error) {
	detection := &detectorv1.Detection{}
	if strings.TrimSpace(text) == "" { // Presidio treats no text as an error
		return detection, nil
	}
	results, err := a.analyze(ctx, text)
	// Presidio counts code points, and the contract counts bytes.
	var offsets []int64
	for offset := range text + " " {
		offsets = append(offsets, int64(offset))
	}
	for _, r := range results {
		if r.Start < 0 || r.Start > r.End || r.End >= len(offsets) {
			return nil, errAnalyzer
		}
		detection.Spans = append(detection.Spans, &detectorv1.Span{Start: offsets[r.Start], End: offsets[r.End]})
	}
	return detection, err
}

type question struct {
	Text      string   `json:"text"`
	Language  string   `json:"language"`
	Entities  []string `json:"entities,omitempty"`
	Threshold float64  `json:"score_threshold"`
}

type result struct{ Start, End int }

func (a *analyzer) analyze(ctx context.Context, text string) (results []result, err error) {
	body, err := json.Marshal(question{text, a.language, a.entities, a.threshold})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(a.url, "/")+"/analyze", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultTransport.RoundTrip(req) // no redirect is followed
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(res.Body, maxReply)).Decode(&results) != nil || results == nil {
		return nil, errAnalyzer
	}
	return results, nil
}
