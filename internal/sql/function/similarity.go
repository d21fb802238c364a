package function

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
)

func (r *row) pair(a, b string) (x, y []rune) {
	if !r.productFits(a, b, maxComparisons) {
		return nil, nil
	}
	return []rune(a), []rune(b)
}

func editDistance(r *row) value.Value {
	a, b := r.pair(r.text(0), r.text(1))
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i, x := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return integer(min(costs[len(b)], max(r.intOr(2, maxInt), 0)))
}

func jaroWinkler(r *row) value.Value {
	a, b := r.pair(strings.ToLower(r.text(0)), strings.ToLower(r.text(1)))
	reach := max(max(len(a), len(b))/2-1, 0)
	taken := make([]bool, len(b))
	var shared []rune
	for i, x := range a {
		for j := max(i-reach, 0); j < min(i+reach+1, len(b)); j++ {
			if !taken[j] && b[j] == x {
				taken[j] = true
				shared = append(shared, x)
				break
			}
		}
	}
	if len(shared) == 0 {
		return integer(0)
	}
	misplaced, k := 0, 0
	for j, y := range b {
		if taken[j] {
			if y != shared[k] {
				misplaced++
			}
			k++
		}
	}
	m := float64(len(shared))
	score := (m/float64(len(a)) + m/float64(len(b)) + (m-float64(misplaced/2))/m) / 3
	prefix := 0
	for score > 0.7 && prefix < min(len(a), len(b), 4) && a[prefix] == b[prefix] {
		prefix++
	}
	return integer(int(100*(score+0.1*float64(prefix)*(1-score)) + 1e-9))
}

// soundex codes a word. With firstCounts, a letter that sounds like the first and follows it is left out.
func soundex(firstCounts bool) body {
	const codes = "0123012-02245501262301-202" // A to Z; a vowel (0) separates equal codes, H and W (-) do not
	return func(r *row) value.Value {
		var out []rune
		var last byte
		for _, c := range r.text(0) {
			code := byte('-')
			if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
				code = codes[lower-'a']
			}
			switch {
			case out == nil:
				out = append(out, c)
				if !firstCounts {
					continue
				}
			case code == '-':
				continue
			case code != '0' && code != last:
				out = append(out, rune(code))
			}
			last = code
		}
		return value.NewText(string(slices.Concat(out, []rune("0000"))[:4]))
	}
}
