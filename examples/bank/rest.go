package bank

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/platform/service"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// collection is a list of records behind a REST API.
type collection[T any] struct {
	records []T
	id      func(T) string
	// filters has the query parameters that narrow the list.
	filters map[string]filter[T]
}

// filter turns a parameter's value into a test of a record.
type filter[T any] func(value string) (keeps func(T) bool, err error)

// page is a reply to a request for a list.
type page[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
	// NextCursor is the position in the whole list at which the next page starts.
	NextCursor string `json:"next_cursor,omitempty"`
}

type problem struct {
	Error string `json:"error"`
}

// mount serves the list at a path, and each record under it.
func (c collection[T]) mount(mux *http.ServeMux, path string) {
	byID := make(map[string]T, len(c.records))
	for _, record := range c.records {
		byID[c.id(record)] = record
	}
	mux.HandleFunc("GET "+path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		record, exists := byID[r.PathValue("id")]
		if !exists {
			service.WriteJSON(w, http.StatusNotFound, problem{"no such record"})
			return
		}
		service.WriteJSON(w, http.StatusOK, record)
	})
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		found, err := c.list(r.URL.Query())
		if err != nil {
			service.WriteJSON(w, http.StatusBadRequest, problem{err.Error()})
			return
		}
		service.WriteJSON(w, http.StatusOK, found)
	})
}

func (c collection[T]) list(query url.Values) (page[T], error) {
	size, ok := numberIn(query, "limit", defaultPageSize)
	if !ok || size < 1 || size > maxPageSize {
		return page[T]{}, errors.New("limit must be from 1 to 1000")
	}
	start, ok := numberIn(query, "cursor", 0)
	if !ok || start < 0 || start > len(c.records) {
		return page[T]{}, errors.New("cursor must be the next_cursor of a page")
	}
	keeps, err := c.testOf(query)
	if err != nil {
		return page[T]{}, err
	}
	var found page[T]
	for i, record := range c.records[start:] {
		if !keeps(record) {
			continue
		}
		if len(found.Data) == size {
			found.HasMore = true
			found.NextCursor = strconv.Itoa(start + i)
			break
		}
		found.Data = append(found.Data, record)
	}
	return found, nil
}

// testOf returns a test of whether a record meets all the filters of a query.
func (c collection[T]) testOf(query url.Values) (func(T) bool, error) {
	var tests []func(T) bool
	for name, values := range query {
		if name == "limit" || name == "cursor" {
			continue
		}
		compile, isKnown := c.filters[name]
		if !isKnown {
			return nil, errors.New("unknown parameter")
		}
		for _, value := range values {
			test, err := compile(value)
			if err != nil {
				return nil, err
			}
			tests = append(tests, test)
		}
	}
	return func(record T) bool {
		rejects := func(test func(T) bool) bool { return !test(record) }
		return !slices.ContainsFunc(tests, rejects)
	}, nil
}

func numberIn(query url.Values, name string, standard int) (int, bool) {
	if !query.Has(name) {
		return standard, true
	}
	number, err := strconv.Atoi(query.Get(name))
	return number, err == nil
}

// anyOf keeps the records whose field is one of some values, which commas separate.
func anyOf[T any](field func(T) string) filter[T] {
	return func(value string) (func(T) bool, error) {
		wanted := strings.Split(value, ",")
		return func(record T) bool { return slices.Contains(wanted, field(record)) }, nil
	}
}

// mentioning keeps the records whose field holds a text, in any case.
func mentioning[T any](field func(T) string) filter[T] {
	return func(value string) (func(T) bool, error) {
		wanted := strings.ToLower(value)
		return func(record T) bool { return strings.Contains(strings.ToLower(field(record)), wanted) }, nil
	}
}

// since keeps the records whose field is at or after a time.
func since[T any](field func(T) time.Time) filter[T] {
	return func(value string) (func(T) bool, error) {
		bound, err := parseTime(value)
		return func(record T) bool { return !field(record).Before(bound) }, err
	}
}

// before keeps the records whose field is before a time.
func before[T any](field func(T) time.Time) filter[T] {
	return func(value string) (func(T) bool, error) {
		bound, err := parseTime(value)
		return func(record T) bool { return field(record).Before(bound) }, err
	}
}

func parseTime(value string) (time.Time, error) {
	layout := time.RFC3339
	if len(value) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	parsed, err := time.Parse(layout, value)
	if err != nil {
		return time.Time{}, errors.New("a time must be like 2026-12-24 or 2026-12-24T13:00:00Z")
	}
	return parsed, nil
}
