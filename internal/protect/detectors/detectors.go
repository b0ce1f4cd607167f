// Package detectors sets up the built-in detectors from the policy, and calls
// the detector plugins.
package detectors

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	detectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/detector/v1"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// BuiltIn returns the detectors with a policy's additions, or its faults.
func BuiltIn(p *policy.Policy) (*detect.Detector, error) {
	var faults yamlconf.Faults
	options := detect.Options{
		Regions:     p.Detectors.Regions,
		Threshold:   Threshold(p.Detectors.Threshold),
		Places:      p.Detectors.Places,
		NeverRemove: p.Detectors.NeverRemove,
	}
	for _, entry := range p.Detectors.Patterns {
		if _, err := regexp.Compile(entry.Value); err != nil {
			faults.Add(entry.At, "this is not a regular expression in RE2 syntax, which has no look-around or back-reference")
		}
		options.Patterns = append(options.Patterns, detect.Pattern{Type: detect.Type(entry.Key), Regexp: entry.Value})
	}
	for _, entry := range p.Detectors.Words {
		options.WordLists = append(options.WordLists, detect.WordList{Type: detect.Type(entry.Key), Words: entry.Value})
	}
	detector, err := detect.New(options)
	if len(faults) == 0 {
		faults.Check(p.Pos, "detectors", err)
	}
	return detector, faults.Err()
}

// Threshold returns the probability that a policy's threshold stands for.
func Threshold(name policy.Threshold) detect.Threshold {
	switch name {
	case policy.KeepMore:
		return detect.KeepMore
	case policy.RemoveMore:
		return detect.RemoveMore
	default:
		return detect.Balanced
	}
}

const (
	maxTexts = 256
	// maxBytes is where a request is closed; its last text can double that.
	maxBytes = 1 << 20
)

var errMalformed = errors.New("malformed response")

// Plugin is a detector in another process.
type Plugin struct {
	Name   string
	Client detectorv1.DetectorServiceClient
	Guard  Guard
}

// Guard runs ask within a plugin's timeout and limits. It returns the error of ask, or a NotAsked.
type Guard func(ctx context.Context, ask func(context.Context) error) error

// NotAsked is why a guard did not let a plugin be asked.
type NotAsked source.Status

func (n NotAsked) Error() string { return string(n) }

// Plugins asks every plugin about every text.
type Plugins struct {
	All []Plugin
	Log *slog.Logger
	// Failed is told the name of a plugin that did not answer properly.
	Failed func(name string)
}

// Detect returns the spans of each text, or false if any plugin failed.
func (ps Plugins) Detect(ctx context.Context, texts []string) ([][]detect.Span, bool) {
	found := make([][][]detect.Span, len(ps.All))
	var calls errgroup.Group
	for i, plugin := range ps.All {
		calls.Go(func() error {
			err := plugin.Guard(ctx, func(ctx context.Context) (err error) {
				found[i], err = plugin.detect(ctx, texts)
				return err
			})
			if err != nil {
				ps.Log.Warn("a detector plugin failed, so free text is withheld", "plugin", plugin.Name,
					"status", statusOf(err), "malformed", errors.Is(err, errMalformed))
				ps.Failed(plugin.Name)
			}
			return err
		})
	}
	if calls.Wait() != nil {
		return nil, false
	}
	spans := make([][]detect.Span, len(texts))
	for _, byText := range found {
		for i := range spans {
			spans[i] = slices.Concat(spans[i], byText[i])
		}
	}
	return spans, true
}

// statusOf returns only an error's code. Its message is the plugin's, which has seen the text.
func statusOf(err error) string {
	if why, ok := errors.AsType[NotAsked](err); ok {
		return string(why)
	}
	return min(status.Code(err), codes.Unauthenticated+1).String()
}

func (p Plugin) detect(ctx context.Context, texts []string) (spans [][]detect.Span, err error) {
	for len(texts) > 0 {
		n := 0
		for size := 0; n < min(len(texts), maxTexts) && size < maxBytes; n++ {
			size += len(texts[n])
		}
		res, err := p.Client.Detect(ctx, &detectorv1.DetectRequest{Texts: texts[:n]})
		if err != nil {
			return nil, err
		}
		if len(res.GetDetections()) != n {
			return nil, errMalformed
		}
		for i, detection := range res.GetDetections() {
			var own []detect.Span
			for _, span := range detection.GetSpans() {
				// A plugin that miscounts is not redacting what it means to.
				if span.GetStart() < 0 || span.GetStart() > span.GetEnd() || span.GetEnd() > int64(len(texts[i])) {
					return nil, errMalformed
				}
				own = append(own, detect.Span{Start: int(span.GetStart()), End: int(span.GetEnd())})
			}
			spans = append(spans, own)
		}
		texts = texts[n:]
	}
	return spans, nil
}
