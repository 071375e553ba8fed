package numparse

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var usualLong = regexp.MustCompile(`^-?([0-9]{1,2}\.[0-9]{7,17}|0\.[0-9]{7,19})$`)

// agrees compares Plain with strconv, and Shorts and Longs with Plain.
func agrees(t interface{ Fatalf(string, ...any) }, text string) {
	want, err := strconv.ParseFloat(text, 64)
	valid := err == nil && strings.Trim(text, "0123456789+-.eE") == ""
	x, mark, ok := Plain([]byte(text)[:len(text):len(text)], false)
	var y [1]float64
	var marks [Marks]int64
	took := Shorts(y[:], []byte("12.45678"+text+"9"), []Cell{{8, uint32(len(text))}}, &marks) == 1
	if digits := strings.TrimPrefix(text, "-"); took != (ok && len(digits) <= 8 && strings.Trim(digits, "0123456789.") == "") ||
		took && (math.Float64bits(x) != math.Float64bits(y[0]) || marks[mark] != 1) {
		t.Fatalf("%q reads as %v (%v, %v) or as %v (%v, %v)", text, x, mark, ok, y, marks, took)
	}
	marks = [Marks]int64{}
	took = Longs(y[:], []byte("123456789012345.78901234"+text+"9"), []Cell{{24, uint32(len(text))}}, &marks) == 1
	if took && (!ok || math.Float64bits(x) != math.Float64bits(y[0]) || marks[mark] != 1) || !took && usualLong.MatchString(text) {
		t.Fatalf("%q reads as %v (%v, %v) or as %v (%v, %v)", text, x, mark, ok, y, marks, took)
	}
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); strings.ContainsAny(text, ",_") || len(exponent) > 7 {
		return
	}
	if ok != valid || ok && math.Float64bits(x) != math.Float64bits(want) {
		t.Fatalf("%q reads as %v (%v), want %v (%v)", text, x, ok, want, valid)
	}
}

func TestPlainAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, pattern := range []string{`[-+]?[0-9]{0,4}\.?[0-9]{0,4}`, `-?[0-9]{1,12}\.[0-9]{8,20}(e-?[0-9]{1,2})?`, `-?[09]{0,8}\.[0-9]{0,21}[e.:]?`, `[-0-9.e/:]{0,9}`, `[01.é +!?]{0,8}`, `[01]{1,4}\.[0-9]{3}`} {
			for _, text := range rapid.SliceOfN(rapid.StringMatching(pattern), 20, 20).Draw(t, "cells") {
				agrees(t, text)
			}
		}
	})
}

func FuzzPlain(f *testing.F) {
	for _, seed := range []string{"-1.234", "0.12345678901234567", "9007199254740993", "1e-30", "12345678", ".1234567", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agrees(t, text)
		if x, _, ok := Parse([]byte(text), true); ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
			t.Fatalf("%q reads as %v", text, x)
		}
	})
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1 234 567": 1234567, "1'234.5": 1234.5, "0,125": 0.125, "1,234": 1234,
		"−2": -2, "2-": -2, "(2.5)": -2.5, "12 %": 12, "１２": 12, "1.5D+03": 1500,
	} {
		if x, _, ok := Parse([]byte(text), false); !ok || x != want {
			t.Errorf("%q reads as %v (%v), want %v", text, x, ok, want)
		}
	}
	for _, text := range []string{"1.2.3", "12,34,5", "1-2", "-2-", "1e999", "NaN", "0x10"} {
		if x, _, ok := Parse([]byte(text), false); ok {
			t.Errorf("%q reads as %v", text, x)
		}
	}
}

func TestWidenAgreesWithStrconv(t *testing.T) {
	agrees := func(x float32) {
		want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
		if got := Widen(x); got != want && !math.IsNaN(want) {
			t.Fatalf("%v widens to %v", want, got)
		}
	}
	for bits := uint64(0); bits < 1<<32; bits += 8191 {
		agrees(math.Float32frombits(uint32(bits)))
	}
	for bits := uint64(0); bits < 1<<32; bits += 1 << 15 { // powers of two, and ties
		agrees(math.Float32frombits(uint32(bits)))
	}
}
