package textenc

import (
	"errors"
	"testing"
)

func TestEveryUnicodeFormIsReadAndWrittenBack(t *testing.T) {
	const want = "a\uFFFD"
	for _, saved := range []string{
		"a\xef\xbf\xbd", "\xef\xbb\xbfa\xef\xbf\xbd",
		"a\x00\xfd\xff", "\xff\xfea\x00\xfd\xff",
		"\x00a\xff\xfd", "\xfe\xff\x00a\xff\xfd",
		"a\x00\x00\x00\xfd\xff\x00\x00", "\xff\xfe\x00\x00a\x00\x00\x00\xfd\xff\x00\x00",
		"\x00\x00\x00a\x00\x00\xff\xfd", "\x00\x00\xfe\xff\x00\x00\x00a\x00\x00\xff\xfd",
	} {
		from := Of([]byte(saved))
		if text, err := Decode([]byte(saved), from); err != nil || string(text) != want {
			t.Errorf("%q was read as %q, %v", saved, text, err)
		}
		if again, err := from.NewEncoder().String(want); err != nil || again != saved {
			t.Errorf("%q was written back as %q, %v", saved, again, err)
		}
	}
}

func TestDamageIsNotReplacedSilently(t *testing.T) {
	for _, saved := range []string{"\xef\xbb\xbfa\xe9", "\xff\xfea", "a\x00\x00\xd8a\x00", "a\x00\x00\x00\x00\x00\x11\x00"} {
		if text, err := Decode([]byte(saved), Of([]byte(saved))); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q was read as %q, %v", saved, text, err)
		}
	}
}
