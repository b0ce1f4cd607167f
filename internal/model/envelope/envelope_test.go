package envelope

import (
	"net/textproto"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// read takes a path with dots, and a reply in which LIST stands for two records.
func read(t *testing.T, path, reply string) *Envelope {
	t.Helper()
	documents, err := jsontree.ParseAll([]byte(strings.ReplaceAll(reply, "LIST", `[{"id":1},{"id":2}]`)))
	if err != nil {
		t.Fatalf("%s: %v", reply, err)
	}
	return Read(documents, strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
}

// Each case is the members beside the list on a page that has a next, and on the last.
func TestMembersBesideAList(t *testing.T) {
	for more, last := range map[string]string{
		`"has_more":true`:                                     `"has_more":false`,
		`"HasMoreResults":"true"`:                             `"HasMoreResults":"false"`,
		`"more":1`:                                            `"more":0`,
		`"done":false`:                                        `"done":true`,
		`"isLast":false`:                                      `"isLast":true`,
		`"last":false`:                                        `"last":"https://a.test/?page=1"`,
		`"IsTruncated":true`:                                  `"IsTruncated":false`,
		`"incomplete_results":true`:                           `"incomplete_results":false`,
		`"nextRecordsUrl":"/q/1-2000"`:                        `"nextRecordsUrl":null`,
		`"@odata.nextLink":"x"`:                               `"@odata.deltaLink":"x"`,
		`"__next":"x"`:                                        `"__next":" "`,
		`"next_page_token":"x"`:                               `"next_page_token":""`,
		`"NextToken":"x"`:                                     `"nextSyncToken":"x"`,
		`"next_cursor":"NA=="`:                                `"next_cursor":"null"`,
		`"next_cursor":17`:                                    `"next_cursor":0`,
		`"nextPage":2`:                                        `"nextPage":-1`,
		`"next":true`:                                         `"next":false`,
		`"LastEvaluatedKey":{"id":{"S":"2"}}`:                 `"LastEvaluatedKey":{}`,
		`"offset":"itr1/rec2"`:                                `"offset":"20"`,
		`"paging":{"next":{"after":"2"}}`:                     `"paging":{"prev":{"before":"1"}}`,
		`"paging":{"cursors":{"after":"x"},"next":"y"}`:       `"paging":{"cursors":{"after":"x"}}`,
		`"meta":{"cursor":"x"}`:                               `"meta":{"cursor":null}`,
		`"meta":{"cursor":{"next":"x"}}`:                      `"meta":{"cursor":"x","next_cursor":null}`,
		`"metadata":{"continue":"x"}`:                         `"metadata":{"continue":""}`,
		`"response_metadata":{"next_cursor":"x"}`:             `"response_metadata":{"next_cursor":""}`,
		`"pageInfo":{"hasNextPage":true,"endCursor":"x"}`:     `"pageInfo":{"hasNextPage":false,"endCursor":"x"}`,
		`"links":{"next":"x"}`:                                `"links":{"next":"x"},"meta":{"has_more":false}`,
		`"_links":{"next":{"href":"x"}}`:                      `"_links":{"next":{"href":null},"self":{"href":"x"}}`,
		`"links":[{"rel":"next","href":"x"}]`:                 `"links":[{"rel":"self","href":"x"},{"rel":"next","href":null}]`,
		`"info":{"more_records":true}`:                        `"customer":{"next":"x","total":9}`,
		`"total":3`:                                           `"total":2`,
		`"count":3`:                                           `"total":59.90`,
		`"totalSize":3`:                                       `"limit":100,"pageSize":100`,
		`"@odata.count":3`:                                    `"total_amount":300`,
		`"__count":"3"`:                                       `"__count":"2"`,
		`"total":{"value":3,"relation":"eq"}`:                 `"total":{"value":2,"relation":"eq"}`,
		`"page":{"totalElements":3}`:                          `"page":3`,
		`"meta":{"pagination":{"total_pages":2}}`:             `"meta":{"pagination":{"total_pages":1}}`,
		`"last_page":2`:                                       `"last_page":1`,
		`"additional_data":{"more_items_in_collection":true}`: `"next_payment":"2031-01-01"`,
	} {
		for members, want := range map[string]bool{more: true, last: false} {
			e := read(t, "data", `{"data":LIST,`+members+`}`)
			if e.ShowsMore() != want || e.ShowsError() {
				t.Errorf("%s: more is %t, and error %t", members, e.ShowsMore(), e.ShowsError())
			}
		}
	}
}

func TestWhereTheEnvelopeEnds(t *testing.T) {
	for _, c := range []struct {
		path, reply string
		more        bool
	}{
		{"d.results", `{"d":{"results":LIST,"__next":"x"}}`, true},
		{"data.items", `{"data":{"items":LIST},"meta":{"total":3}}`, true},
		{"data.items", `{"data":{"items":LIST},"meta":{"total":2}}`, false},
		{"orders.edges.node", `{"orders":{"edges":[{"cursor":"x","node":{"id":1}},{"cursor":"y","node":null}]}}`, false},
		{"orders.edges.node", `{"orders":{"edges":[{"node":{"id":1}}],"totalCount":2}}`, true},
		{"entry.resource", `{"link":[{"relation":"next","url":"x"}]}`, true},
		{"accounts.rows", `{"accounts":[{"rows":LIST},{"rows":LIST,"has_more":true}]}`, true},
		{"accounts.rows", `{"accounts":[{"rows":LIST,"has_more":false}],"next":"x"}`, true},
		{"accounts.rows", `{"accounts":[{"rows":[]},{"rows":[]}],"total":2}`, false},
		{"data", `{"data":{"id":1},"total":9,"links":{"next":"/2"}}`, false},
		{"data", `{"data":[{"total":9,"has_more":true,"next":"x"}]}`, false},
		{"", `{"total":9,"has_more":true,"next":"x"}`, false},
	} {
		if got := read(t, c.path, c.reply).ShowsMore(); got != c.more {
			t.Errorf("%s in %s: more is %t", c.path, c.reply, got)
		}
	}
}

func TestHeaders(t *testing.T) {
	for line, want := range map[string]bool{
		"Link: </p>; rel=next": true, "Link: </p>; rel=prev": false,
		"Content-Range: items 0-1/3": true, "Content-Range: 0-1/2": false, "Content-Range: 0-1/*": false, "Content-Range: bytes 0-8/9": false,
		"X-Total-Count: 3": true, "X-Total-Count: 2": false, "X-WP-TotalPages: 2": true, "X-Pagination-Page-Count: 1": false,
		"X-Next-Page: 2": true, "X-Next-Page: ": false, "x-ms-continuation: x": true, "Content-Length: 99": false,
	} {
		key, value, _ := strings.Cut(line, ": ")
		header := textproto.MIMEHeader{}
		header.Set(key, value)
		e := read(t, "", "LIST")
		e.AddHeader(header, 2)
		if e.ShowsMore() != want {
			t.Errorf("%s: more is not %t", line, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for failed, fine := range map[string]string{
		`"errors":[{"message":"x"}]`:   `"errors":[]`,
		`"errors":{"id":["x"]}`:        `"errors":{}`,
		`"error":"x"`:                  `"error":null`,
		`"error":true`:                 `"error":false`,
		`"error":{"code":-32000}`:      `"error":{"code":0,"message":""}`,
		`"errorCode":"0010"`:           `"errorCode":"0000"`,
		`"errorMessage":"Many errors"`: `"errorMessage":"No errors"`,
		`"error":"Not available"`:      `"error":"N/A"`,
		`"status":"HAS_ERRORS"`:        `"status":"NO_ERRORS"`,
		`"errcode":40013`:              `"errcode":0,"errmsg":"ok"`,
		`"ErrorMessage":"失败"`:          `"ErrorMessage":"","ErrorCode":200`,
		`"odata.error":{"code":"x"}`:   `"warnings":["x"]`,
		`"Fault":{"type":"x"}`:         `"problem":null`,
		`"hasErrors":true`:             `"hasErrors":false`,
		`"success":false`:              `"success":true`,
		`"Success":"false"`:            `"success":null`,
		`"ok":0`:                       `"ok":1`,
		`"status":"error"`:             `"status":"success"`,
		`"status":"REQUEST_DENIED"`:    `"status":"ZERO_RESULTS"`,
		`"status":false`:               `"status":0`,
		`"result":"FAILED"`:            `"status":"NO_ERROR"`,
		`"code":500`:                   `"code":404`,
		`"status":{"code":"503"}`:      `"status":{"code":200}`,
		`"meta":{"errors":["x"]}`:      `"lastImport":{"errors":["x"]}`,
	} {
		for members, want := range map[string]bool{failed: true, fine: false} {
			for _, data := range []string{"null", "[]", "LIST", `{"id":1}`} {
				if read(t, "data", `{"data":`+data+`,`+members+`}`).ShowsError() != want {
					t.Errorf("%s beside %s: error is not %t", members, data, want)
				}
			}
		}
	}
}

func TestErrorsAmongTheRecords(t *testing.T) {
	for _, c := range []struct {
		path, reply string
		want        bool
	}{
		{"data.user", `{"data":{"user":null,"userErrors":["x"]}}`, true},
		{"result", `[{"result":{"id":1}},{"error":"x"}]`, true},
		{"entry.resource", `{"entry":[{"resource":{"resourceType":"OperationOutcome","issue":[{"severity":"fatal"}]}}]}`, true},
		{"entry.resource", `{"entry":[{"resource":{"resourceType":"OperationOutcome","issue":[{"severity":"warning"}]}}]}`, false},
		{"data", `{"data":{"errors":["x"],"success":false}}`, false},
		{"", `[{"errors":["x"],"status":"failed"}]`, false},
	} {
		if read(t, c.path, c.reply).ShowsError() != c.want {
			t.Errorf("%s in %s: error is not %t", c.path, c.reply, c.want)
		}
	}
}

func TestAParentsStatusIsItsOwnAndAWrappersIDIsNot(t *testing.T) {
	for _, c := range []struct {
		reply, path     string
		isError, isMore bool
	}{
		{`{"claimId": 1, "status": "DENIED", "lines": [{"n": 1}]}`, "lines", false, false},
		{`{"orders": [{"status": "payment_failed", "lines": [{"n": 1}]}]}`, "orders lines", false, false},
		{`{"id": 7, "total": 120, "item_count": 5, "done": false, "lines": [{"n": 1}]}`, "lines", false, false},
		{`{"currency": "EUR", "total": 120, "lines": [{"n": 1}]}`, "lines", false, false},
		{`{"id": 1, "status": "failed", "lines": []}`, "lines", false, false},
		{`{"id": 1, "status": "failed", "data": {"n": 1}}`, "data", false, false},
		{`{"Id": "x", "pagination": {"itemCount": 3}, "lines": [{"n": 1}]}`, "lines", false, true},
		{`{"id": "x", "resourceType": "Bundle", "total": 3, "lines": [{"n": 1}]}`, "lines", false, true},
		{`{"id": 1, "error": {"message": "x"}, "lines": []}`, "lines", true, false},
		{`{"claimId": 1, "status": "error", "lines": []}`, "lines", true, false},
		{`{"requestId": 1, "status": "partial", "lines": [{"n": 1}]}`, "lines", true, false},
		{`{"id": "r1", "status": "error", "data": []}`, "data", true, false},
		{`{"id": "r1", "total": 50, "data": [{"n": 1}]}`, "data", false, true},
	} {
		documents, err := jsontree.ParseAll([]byte(c.reply))
		if err != nil {
			t.Fatal(err)
		}
		e := Read(documents, strings.Fields(c.path))
		if e.ShowsError() != c.isError || e.ShowsMore() != c.isMore {
			t.Errorf("%s: got error %t and more %t", c.reply, e.ShowsError(), e.ShowsMore())
		}
	}
}
