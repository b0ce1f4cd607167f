package policy

import (
	"time"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// The ceilings that other parts of the system are sized for.
const (
	// MaxScopeLifetime is shorter than the bus keeps a counter, so that no
	// budget is forgotten while its scope lives.
	MaxScopeLifetime = 730 * 24 * time.Hour
	// MaxCallTimeout is shorter than the bus remembers a message id, which is
	// what makes a grant single-use.
	MaxCallTimeout = 90 * time.Second
	// MaxApprovalLifetime is shorter than the bus keeps an approval.
	MaxApprovalLifetime = 7 * 24 * time.Hour
	MaxPageBytes        = 16 << 20
	MaxCallBytes        = 1 << 30
	minPageBytes        = 1 << 10
)

// The ceilings of a scan. A scan of free text is held in memory, and fetches an identity for each record.
const (
	maxScanRecords     = 100_000_000
	maxScanBytes       = 64 << 30
	maxTextScanRecords = 100_000
	maxScannedPerScope = 1_000_000_000_000
)

// Limits bound what one call, scope and principal can take.
type Limits struct {
	yamlconf.Pos
	ReadsPerSubject             int64             `yaml:"reads_per_subject"`
	SubjectsPerScope            int64             `yaml:"subjects_per_scope"`
	SubjectsPerPrincipalPerDay  int64             `yaml:"subjects_per_principal_per_day"`
	BytesPerScope               yamlconf.Bytes    `yaml:"bytes_per_scope"`
	CallsPerMinute              int               `yaml:"calls_per_minute"`
	PageBytes                   yamlconf.Bytes    `yaml:"page_bytes"`
	MaxRecords                  int64             `yaml:"max_records"`
	MaxSourceBytes              yamlconf.Bytes    `yaml:"max_source_bytes"`
	MaxCallBytes                yamlconf.Bytes    `yaml:"max_call_bytes"`
	CallTimeout                 yamlconf.Duration `yaml:"call_timeout"`
	ScopeLifetime               yamlconf.Duration `yaml:"scope_lifetime"`
	ApprovalLifetime            yamlconf.Duration `yaml:"approval_lifetime"`
	ApprovalsPerPrincipalPerDay int64             `yaml:"approvals_per_principal_per_day"`

	// In a scan, these take the place of the limits on records, bytes and time.
	MaxScanRecords int64             `yaml:"max_scan_records"`
	MaxScanBytes   yamlconf.Bytes    `yaml:"max_scan_bytes"`
	ScanTimeout    yamlconf.Duration `yaml:"scan_timeout"`
	// MaxTextScanRecords holds where free text is searched or shown, since each owner's identity is fetched.
	MaxTextScanRecords     int64 `yaml:"max_text_scan_records"`
	ScannedRecordsPerScope int64 `yaml:"scanned_records_per_scope"`
}

func defaultLimits() Limits {
	return Limits{
		ReadsPerSubject:             100,
		SubjectsPerScope:            1000,
		SubjectsPerPrincipalPerDay:  5000,
		BytesPerScope:               64 << 20,
		CallsPerMinute:              600,
		PageBytes:                   48 << 10,
		MaxRecords:                  5000,
		MaxSourceBytes:              8 << 20,
		MaxCallBytes:                32 << 20,
		CallTimeout:                 yamlconf.Duration(15 * time.Second),
		ScopeLifetime:               yamlconf.Duration(90 * 24 * time.Hour),
		ApprovalLifetime:            yamlconf.Duration(24 * time.Hour),
		ApprovalsPerPrincipalPerDay: 100,
		MaxScanRecords:              200_000,
		MaxScanBytes:                256 << 20,
		ScanTimeout:                 yamlconf.Duration(30 * time.Second),
		MaxTextScanRecords:          1000,
		ScannedRecordsPerScope:      5_000_000,
	}
}

func (l *Limits) check(faults *yamlconf.Faults) {
	if l.PageBytes < minPageBytes || l.PageBytes > MaxPageBytes {
		faults.Add(l.Key("page_bytes"), "page_bytes must be from 1KiB to 16MiB")
	}
	if l.MaxCallBytes > MaxCallBytes {
		faults.Add(l.Key("max_call_bytes"), "max_call_bytes must be 1GiB at most")
	}
	if l.CallTimeout.Std() > MaxCallTimeout {
		faults.Add(l.Key("call_timeout"), "call_timeout must be 90s at most")
	}
	if l.MaxScanRecords > maxScanRecords {
		faults.Add(l.Key("max_scan_records"), "max_scan_records must be %d at most", maxScanRecords)
	}
	if l.MaxScanBytes > maxScanBytes {
		faults.Add(l.Key("max_scan_bytes"), "max_scan_bytes must be 64GiB at most")
	}
	if l.MaxTextScanRecords > maxTextScanRecords {
		faults.Add(l.Key("max_text_scan_records"), "max_text_scan_records must be %d at most, since those records are held in memory", maxTextScanRecords)
	}
	if l.ScannedRecordsPerScope > maxScannedPerScope {
		faults.Add(l.Key("scanned_records_per_scope"), "scanned_records_per_scope must be %d at most", int64(maxScannedPerScope))
	}
	if l.ScanTimeout.Std() > MaxCallTimeout {
		faults.Add(l.Key("scan_timeout"), "scan_timeout must be 90s at most")
	}
	if l.ApprovalLifetime.Std() > MaxApprovalLifetime {
		faults.Add(l.Key("approval_lifetime"), "approval_lifetime must be 7d at most")
	}
	if l.ScopeLifetime.Std() > MaxScopeLifetime {
		faults.Add(l.Key("scope_lifetime"), "scope_lifetime must be 730d at most")
	}
}
