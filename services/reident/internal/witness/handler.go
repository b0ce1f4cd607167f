package witness

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// witness serves the protocol. Requests need no credential but the log's signature.
type witness struct {
	signer note.Signer
	// logs has each log under the hash of its origin.
	logs map[string]*followed
	log  *slog.Logger
	// count is told the result of each submission.
	count func(result string)
}

func (wit *witness) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /add-checkpoint", func(w http.ResponseWriter, r *http.Request) { wit.count(wit.add(w, r)) })
	mux.HandleFunc("GET /{log}/checkpoint", wit.latest)
	mux.HandleFunc("POST "+checkpoint.RollbackPath, wit.rollBack)
	return mux
}

func (wit *witness) add(w http.ResponseWriter, r *http.Request) (result string) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, checkpoint.MaxSize))
	if err != nil {
		http.Error(w, "the body is cut short or larger than 128 KiB", http.StatusRequestEntityTooLarge)
		return "malformed"
	}
	request, err := checkpoint.ParseRequest(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return "malformed"
	}
	log := wit.logs[checkpoint.OriginHash(checkpoint.ClaimedOrigin(request.Checkpoint))]
	if log == nil {
		http.Error(w, "this witness does not follow that log", http.StatusNotFound)
		return "unknown"
	}
	line, err := log.add(request, wit.signer)
	size, conflict := errors.AsType[checkpoint.Conflict](err)
	switch {
	case err == nil:
		reply(w, http.StatusOK, plainText, line)
		return "cosigned"
	case conflict:
		reply(w, http.StatusConflict, checkpoint.SizeType, fmt.Appendf(nil, "%d\n", int64(size)))
		return "conflict"
	case errors.Is(err, checkpoint.ErrInconsistent):
		wit.log.Error("refused a checkpoint", "log", log.origin, "error", err)
		http.Error(w, checkpoint.ErrInconsistent.Error(), http.StatusUnprocessableEntity)
		return "inconsistent"
	case errors.Is(err, errNeedlessProof):
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return "malformed"
	case errors.Is(err, errTooLarge):
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return "malformed"
	case errors.Is(err, checkpoint.ErrUnsigned):
		http.Error(w, err.Error(), http.StatusForbidden)
		return "unknown"
	case errors.Is(err, checkpoint.ErrMalformed), errors.Is(err, errShrinks):
		http.Error(w, err.Error(), http.StatusBadRequest)
		return "malformed"
	}
	wit.log.Error("cannot store a checkpoint", "log", log.origin, "error", err)
	http.Error(w, "the checkpoint could not be stored", http.StatusInternalServerError)
	return "failed"
}

func (wit *witness) rollBack(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, checkpoint.MaxSize))
	var request checkpoint.RollbackRequest
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.Error(w, "the body must be a request for a rollback, in at most 128 KiB of JSON", http.StatusBadRequest)
		return
	}
	log := wit.logs[checkpoint.OriginHash(checkpoint.ClaimedOrigin(request.Checkpoint))]
	if log == nil {
		http.Error(w, "this witness does not follow that log", http.StatusNotFound)
		return
	}
	err = log.rollBack(body, wit.signer)
	switch {
	case err == nil:
		reply(w, http.StatusOK, plainText, nil)
	case errors.Is(err, checkpoint.ErrUnacknowledged):
		reply(w, http.StatusAccepted, plainText, nil)
	case errors.Is(err, errBadRequest):
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		wit.log.Error("cannot store a rollback", "log", log.origin, "error", err)
		http.Error(w, "the request could not be stored", http.StatusInternalServerError)
	}
}

func (wit *witness) latest(w http.ResponseWriter, r *http.Request) {
	if log := wit.logs[r.PathValue("log")]; log != nil && log.latest() != nil {
		reply(w, http.StatusOK, plainText, log.latest())
		return
	}
	http.Error(w, "this witness has cosigned no checkpoint of that log", http.StatusNotFound)
}

const plainText = "text/plain; charset=utf-8"

func reply(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}
