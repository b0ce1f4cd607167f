package login

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

const (
	maxSessions = 4096
	// maxEach keeps one person from using up the sessions of all.
	maxEach = 8
)

// Session is one person signed in from one browser.
type Session struct {
	Caller *privacyv1.Caller
	// CSRF goes into every form.
	CSRF    string
	expires time.Time
}

// Sent reports whether a form's token is this session's.
func (s Session) Sent(csrf string) bool { return same(s.CSRF, csrf) }

// sessions are held in memory under the digests of their cookies, so a restart signs everyone out.
type sessions struct {
	mu  sync.Mutex
	all map[[sha256.Size]byte]Session
}

func (s *sessions) open(caller *privacyv1.Caller, now, expires time.Time) (cookie string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.all, func(_ [sha256.Size]byte, old Session) bool { return !now.Before(old.expires) })
	var oldest [sha256.Size]byte
	own := 0
	for key, other := range s.all {
		if other.Caller.GetPrincipal() == caller.GetPrincipal() {
			if own++; own == 1 || other.expires.Before(s.all[oldest].expires) {
				oldest = key
			}
		}
	}
	if own >= maxEach {
		delete(s.all, oldest)
	}
	if len(s.all) >= maxSessions {
		return "", false
	}
	cookie = rand.Text()
	s.all[sha256.Sum256([]byte(cookie))] = Session{caller, rand.Text(), expires}
	return cookie, true
}

func (s *sessions) find(cookie string, now time.Time) (Session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.all[sha256.Sum256([]byte(cookie))]; now.Before(session.expires) {
		return session, true
	}
	return Session{}, false
}

func (s *sessions) end(cookie string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, sha256.Sum256([]byte(cookie)))
}
