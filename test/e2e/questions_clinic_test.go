package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/examples/bank"
	"github.com/dataprism-go/dataprism/test/stack"
)

// The clinic is a small FHIR server with made-up records, for the questions that are not about the bank.

const clinicPatients = `entities:
  PATIENT:
    get: /Patient/{id}
    identity: true
    search: {path: /Patient, records: [entry, resource], scan: true}
    fields:
      resourceType: {safe: closed set}
      id: {id: PATIENT}
      name:
        fields:
          given: {class: PII, namespace: PERSON_FIRST_NAME, subject: id}
          family: {class: PII, namespace: PERSON_LAST_NAME, subject: id}
      telecom: {fields: {value: {class: CONTACT, namespace: PHONE, subject: id}}}
      birthDate: {class: PII, namespace: BIRTH_DATE}
`

// clinicResources is the catalogue of a resource type. Its arguments are the type, the entity
// type, and the names of the fields that hold the patient, the code and the date.
const clinicResources = `entities:
  %[2]s:
    get: /%[1]s?_id={id}
    records: [entry, resource]
    optional: true
    search:
      path: /%[1]s
      records: [entry, resource]
      scan: true
      filters:
        patient: {field: [%[3]s, reference], param: patient}
        code: {field: [%[4]s, coding, code], param: code}
    fields: &fields
      resourceType: {safe: closed set}
      id: {id: %[2]s}
      %[3]s: {fields: {reference: {ref: PATIENT, prefix: Patient/, owner: true}}}
      %[4]s: {fields: {text: {class: PHI}, coding: {fields: {code: {class: PHI}}}}}
      %[5]s: {class: PHI, namespace: DATE}
`

// clinicChart adds to clinicResources that a patient's chart holds the resources.
const clinicChart = `      clinicalStatus: {fields: {coding: {fields: {code: {safe: closed set, one_of: [active, resolved]}}}}}
  PATIENT:
    get: /%[1]s?patient={id}
    records: [entry, resource]
    optional: true
    fields: *fields
`

const clinicianRole = `  clinician:
    tools: [get_entity_context, search_entity_data, aggregate_entity_data, describe_entity_model]
    sources: [patients, conditions, allergies, immunizations]
    profile: clinical
    purpose: fraud-review
    show_source_names: true
`

type concept struct{ code, text string }

var (
	diabetes     = concept{"44054006", "Type 2 diabetes"}
	hypertension = concept{"38341003", "Hypertension"}
	fluShot      = concept{"140", "Seasonal influenza vaccine"}

	ailments  = []concept{hypertension, {"195967001", "Asthma"}, {"10509002", "Acute bronchitis"}, {"44465007", "Sprained ankle"}}
	allergens = []concept{{"91936005", "Penicillin allergy"}, {"91935009", "Peanut allergy"}}
	vaccines  = []concept{fluShot, {"115", "Tetanus booster"}}
)

// resourceType says how a type of resource names its fields.
type resourceType struct{ name, source, entityType, patient, code, date string }

var (
	conditionType    = resourceType{"Condition", "conditions", "CONDITION", "subject", "code", "onsetDateTime"}
	allergyType      = resourceType{"AllergyIntolerance", "allergies", "ALLERGY", "patient", "code", "recordedDate"}
	immunizationType = resourceType{"Immunization", "immunizations", "IMMUNIZATION", "patient", "vaccineCode", "occurrenceDateTime"}
)

// chartEntry is a condition, an allergy or an immunization. The last has no status.
type chartEntry struct {
	resourceType        resourceType
	id, patient, status string
	concept             concept
	at                  time.Time
}

type clinic struct {
	// patients are some of the bank's customers, under ids of the clinic's own.
	patients map[string]bank.Customer
	entries  []chartEntry
}

func newClinic(people []bank.Customer, now time.Time) *clinic {
	random := rand.New(rand.NewPCG(1, 2))
	c := &clinic{patients: map[string]bank.Customer{}}
	for i, who := range people {
		patient := fmt.Sprint("pat-", 1001+i)
		c.patients[patient] = who
		add := func(kind resourceType, choices []concept, status string, count int) {
			for range count {
				c.entries = append(c.entries, chartEntry{
					resourceType: kind, id: fmt.Sprint("res-", 10001+len(c.entries)), patient: patient, status: status,
					concept: choices[random.IntN(len(choices))],
					at:      now.Add(-time.Duration(random.IntN(8*365*24)) * time.Hour),
				})
			}
		}
		add(conditionType, ailments, "resolved", 50)
		add(conditionType, ailments, "active", 1+random.IntN(9))
		add(conditionType, []concept{diabetes}, "active", random.IntN(5)/4)
		add(allergyType, allergens, "active", 1+random.IntN(2))
		add(immunizationType, vaccines, "", 12)
	}
	return c
}

// install serves the clinic, adds the role clinician with the profile that the recipes give, and opens the desk to patients and phones.
func (c *clinic) install(s *stack.Stack, profile string) {
	s.Serve("patients", "", clinicPatients, c.servePatient)
	for _, kind := range []resourceType{conditionType, allergyType, immunizationType} {
		entities := clinicResources
		if kind != immunizationType {
			entities += clinicChart
		}
		entities = fmt.Sprintf(entities, kind.name, kind.entityType, kind.patient, kind.code, kind.date)
		s.Serve(kind.source, "", entities, c.serveBundle)
	}
	additions := strings.NewReplacer(
		"profiles:\n", profile,
		"sources: [crm, billing, payments]", "sources: [crm, billing, payments, patients]",
		"namespaces: [", "namespaces: [PHONE, ",
	)
	s.Write("policy.yaml", additions.Replace(s.Read("policy.yaml"))+clinicianRole)
}

func (c *clinic) servePatient(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/Patient" {
		_ = json.NewEncoder(w).Encode(c.patient(path.Base(r.URL.Path)))
		return
	}
	var entries []members
	for _, id := range slices.Sorted(maps.Keys(c.patients)) {
		entries = append(entries, members{"resource": c.patient(id)})
	}
	_ = json.NewEncoder(w).Encode(members{"resourceType": "Bundle", "entry": entries})
}

func (c *clinic) patient(id string) members {
	who := c.patients[id]
	given, family, _ := strings.Cut(who.Name, " ")
	return members{
		"resourceType": "Patient",
		"id":           id,
		"name":         []members{{"given": []string{given}, "family": family}},
		"telecom":      []members{{"value": who.Phone}},
		"birthDate":    who.Born,
	}
}

func (c *clinic) serveBundle(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	allows := func(parameter, value string) bool {
		return !query.Has(parameter) || path.Base(query.Get(parameter)) == value
	}
	entries := []members{}
	for _, e := range c.entries {
		isOfType := e.resourceType.name == path.Base(r.URL.Path)
		if isOfType && allows("_id", e.id) && allows("patient", e.patient) && allows("code", e.concept.code) {
			entries = append(entries, members{"resource": e.resource()})
		}
	}
	_ = json.NewEncoder(w).Encode(members{"resourceType": "Bundle", "entry": entries})
}

func (e chartEntry) resource() members {
	kind := e.resourceType
	fields := members{
		"resourceType": kind.name,
		"id":           e.id,
		kind.patient:   members{"reference": "Patient/" + e.patient},
		kind.code:      members{"text": e.concept.text, "coding": []members{{"code": e.concept.code}}},
		kind.date:      e.at.Format(time.RFC3339),
	}
	if e.status != "" {
		fields["clinicalStatus"] = members{"coding": []members{{"code": e.status}}}
	}
	return fields
}

const askedPatient = "pat-1007"

func askForAPatientSummary(q *inquiry) {
	person := q.clinician.get(`{"entityType": "PATIENT", "subjectId": %q, "fields": ["birthDate"], "sources": ["patients"], "links": false}`, askedPatient)
	born, err := time.Parse(time.DateOnly, q.clinic.patients[askedPatient].Born)
	stack.Check(q.t, err)
	q.wantInBucket(person.records()[0].text("birthDate"), float64(q.now.Year()-born.Year()))

	chart := q.clinician.get(`{"entityType": "PATIENT", "subjectId": %q, "fields": ["code.text"], "links": false,
		"filters": [{"field": "clinicalStatus.coding.code", "op": "eq", "value": "active"}]}`, askedPatient)
	for _, kind := range []resourceType{conditionType, allergyType} {
		var got, want []string
		for _, record := range chart.Sources[kind.source].Records {
			got = append(got, decoded[struct{ Text string }](q.t, record["code"]).Text)
		}
		for _, e := range q.clinic.entries {
			if e.resourceType == kind && e.patient == askedPatient && e.status == "active" {
				want = append(want, e.concept.text)
			}
		}
		q.wantSame(kind.source, got, want)
	}
}

func askWhoHasDiabetes(q *inquiry) {
	found := q.clinician.aggregate(`{"entityType": "CONDITION", "groupBy": ["subject.reference"], "measures": ["count"],
		"filters": [{"field": "code", "op": "eq", "value": %q}]}`, diabetes.code)
	var want []string
	for _, e := range q.clinic.entries {
		if e.concept == diabetes {
			want = append(want, q.tagOf("PATIENT", e.patient))
		}
	}
	q.wantSame("patients", texts(found.groups(), "subject.reference"), want)
}

func askForTheLastFluShot(q *inquiry) {
	patient := q.clinician.linkTo("patients", "PATIENT", askedPatient)
	found := q.clinician.aggregate(`{"entityType": "IMMUNIZATION", "measures": ["max(occurrenceDateTime)"],
		"filters": [{"field": "patient", "op": "eq", "value": %q}, {"field": "code", "op": "eq", "value": %q}]}`, patient, fluShot.code)
	shots := matching(q.clinic.entries, func(e chartEntry) bool { return e.patient == askedPatient && e.concept == fluShot })
	last := slices.MaxFunc(shots, func(a, b chartEntry) int { return a.at.Compare(b.at) })
	wantEqual(q.t, "the day", found.groups()[0].text("max(occurrenceDateTime)"), last.at.Format(time.DateOnly))
}
