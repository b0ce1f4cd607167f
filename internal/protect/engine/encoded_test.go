package engine

import "testing"

func TestEncodedValuesGoFromTextAndDoNotRefuseASafeField(t *testing.T) {
	const encodedEmail = "dC52YWxlQGV4YW1wbGUubmV0"
	one(id+safe+note, `{"id":1,"s":"`+encodedEmail+`","note":["to `+encodedEmail+`","> DE60 3705 0198\n> 0047 1103 92","{\"card\":4556738209146625}"]}`).
		run(t).want(t, "a", `{"id":"<id 1>","s":"`+encodedEmail+`","note":["to [REDACTED]","> [REDACTED]","{\"card\":\"[REDACTED]\"}"]}`)
}
