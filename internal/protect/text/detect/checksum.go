package detect

// Every function here takes ASCII digits, as many as its scheme has.

func value(digits []byte) (n int) {
	for _, d := range digits {
		n = n*10 + int(d-'0')
	}
	return n
}

func weighted(digits []byte, weights ...int) (sum int) {
	for i, w := range weights {
		sum += w * int(digits[i]-'0')
	}
	return sum
}

func mod97(remainder int, c byte) int {
	if classes[c]&digit != 0 {
		return (remainder*10 + int(c-'0')) % 97
	}
	return (remainder*100 + int(toUpper(c)-'A') + 10) % 97
}

func luhn(digits []byte) bool {
	sum := 0
	for i, d := range digits {
		n := int(d - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}

// verhoeff multiplies in the dihedral group of order ten, where 0 to 4 are the
// rotations and 5 to 9 the reflections.
func verhoeff(digits []byte) bool {
	permutation := [10]int{1, 5, 7, 6, 2, 8, 3, 0, 9, 4}
	product := 0
	for i := range digits {
		n := int(digits[len(digits)-1-i] - '0')
		for range i % 8 {
			n = permutation[n]
		}
		if product < 5 {
			product = (product+n)%5 + n/5*5
		} else {
			product = (product-n+10)%5 + (1-n/5)*5
		}
	}
	return product == 0
}

func validSSN(d []byte) bool {
	area := value(d[:3])
	return area != 0 && area != 666 && area < 900 && value(d[3:5]) != 0 && value(d[5:]) != 0
}

// validITIN knows the taxpayer numbers that have the layout of an SSN, in the areas that no SSN has.
func validITIN(d []byte) bool {
	group := value(d[3:5])
	isIssued := (50 <= group && group <= 65) || (group >= 70 && group != 89 && group != 93)
	return d[0] == '9' && isIssued
}

func validNHS(d []byte) bool { return weighted(d, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)%11 == 0 }

// validBSN takes nine digits, or eight where a leading zero is left out.
func validBSN(d []byte) bool {
	weights := []int{9, 8, 7, 6, 5, 4, 3, 2, -1}
	return weighted(d, weights[len(weights)-len(d):]...)%11 == 0
}

func validAadhaar(d []byte) bool { return d[0] >= '2' && verhoeff(d) }

func validPESEL(d []byte) bool {
	month, day := value(d[2:4])%20, value(d[4:6])
	return 1 <= month && month <= 12 && 1 <= day && day <= 31 && weighted(d, 1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1)%10 == 0
}

func validCPF(d []byte) bool {
	return weighted(d, 10, 9, 8, 7, 6, 5, 4, 3, 2)*10%11%10 == value(d[9:10]) &&
		weighted(d, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2)*10%11%10 == value(d[10:])
}
