// Package detect finds personal data and secrets in text by their form, their
// checksums and the words around them.
//
// Certain reports only what cannot be coincidence, for a check that refuses
// data. A Detector reports everything likely, for redaction. Both are scanners
// that take time linear in the text, whatever it holds.
package detect
