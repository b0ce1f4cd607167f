package scrub

import "testing"

func TestALabelledValueThatIsKnownGetsItsStandIn(t *testing.T) {
	known := []Known{
		{Kind: Identifier, Value: "X1234567", Shown: "<I>"}, {Kind: Date, Value: "1984-03-12", Shown: "<B>"}, person("Corwin Ashgrove"),
	}
	check(t, known, Options{},
		"passport no. X1234567, and hers is passport no. X7654321", "passport no. <I>, and hers is passport no. [R]",
		"account X1234567-02", "account [R]",
		"DOB 12 March 1984; 出生日期：1984年3月12日; spouse DOB 14/03/1961", "DOB <B>; 出生日期：<B>; spouse DOB [R]",
		`C:\Users\Corwin Ashgrove\a.txt`, `C:\Users\<P>\a.txt`,
	)
}

func TestAnUnknownDateOfBirthIsNeitherShiftedNorCut(t *testing.T) {
	known := []Known{{Kind: Date, Value: "1984-03-12", Shown: "<B>"}}
	for _, isCoarse := range []bool{false, true} {
		check(t, known, Options{Date: func(string) string { return "<date>" }, CoarseDates: isCoarse},
			"DOB 12/03/1984, spouse DOB 14/03/1961, seen 2 May 2024", "DOB <B>, spouse DOB [R], seen <date>",
			"sort code 20-11-05, passport expires 12/03/2030", "sort code [R], passport expires <date>",
		)
	}
}
