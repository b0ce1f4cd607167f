package jsontree

import "bytes"

// nodeBytes is the size of a Node.
const nodeBytes = 64

// Footprint returns about the memory that some JSON and its tree take together, without parsing
// it. It can be given a text in any parts. A comma or bracket within a string counts as a value.
func Footprint(data []byte) int64 {
	// Every value but the outermost follows one of these.
	values := bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("[")) + bytes.Count(data, []byte("{"))
	// The tree has its own copy of the text.
	return 2*int64(len(data)) + nodeBytes*int64(values)
}
