package main

import "github.com/dataprism-go/dataprism/internal/platform/cli"

const asStaff = "--url https://reident.example.com --token-file token"

const tour = "  dataprism-reident request SUBJ-7QF2K9XA3M --case CASE-1 --purpose fraud-review " + asStaff + `
  dataprism-reident approve "$REQUEST" ` + asStaff + `    # by a second person
  dataprism-reident collect "$REQUEST" ` + asStaff

var examples = cli.Examples{
	"serve":   "--config reident/config.yaml",
	"witness": "--config witness/config.yaml",
	"health":  "--config reident/config.yaml",
	"backup":  "reident.backup --config reident/config.yaml",
	"restore": "reident.backup --config reident/config.yaml",
	"rotate":  "store --config reident/config.yaml",

	"find":       "transcript.txt " + asStaff,
	"request":    "SUBJ-7QF2K9XA3M --case CASE-1 --purpose fraud-review " + asStaff,
	"exposure":   "ACCOUNT - --purpose support " + asStaff + " < id.txt",
	"purge":      "--case CASE-1 --purpose support " + asStaff,
	"requests":   asStaff,
	"subject":    `"$REQUEST" ` + asStaff,
	"approve":    `"$REQUEST" ` + asStaff,
	"reject":     `"$REQUEST" ` + asStaff,
	"collect":    `"$REQUEST" ` + asStaff,
	"checkpoint": asStaff,

	"oversight approvals": asStaff,
	"oversight approve":   `"$APPROVAL" --note "agreed with the case's owner" ` + asStaff,
	"oversight reject":    `"$APPROVAL" --note "too broad" ` + asStaff,
	"oversight pause":     "source billing " + asStaff,
	"oversight resume":    "source billing " + asStaff,
	"oversight pauses":    asStaff,
	"oversight scopes":    asStaff,
	"oversight close":     `"$SCOPE" ` + asStaff,
}
