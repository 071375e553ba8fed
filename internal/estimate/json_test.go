package estimate

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
)

func TestEstimatesGoThroughJSON(t *testing.T) {
	type values struct {
		Bare, Whole Estimate
		Unlabelled  Point
	}
	whole := Estimate{Value: 2, Low: 1, High: 3, Status: model.OK, Correction: 0.5, OffSpec: 0.1}
	sent := values{Estimate{Value: 2, Low: math.NaN(), High: math.NaN()}, whole, Point{7, "a", math.NaN(), whole}}
	text := oracle.Must(json.Marshal(sent))
	var got values
	if err := json.Unmarshal(text, &got); err != nil || fmt.Sprint(got) != fmt.Sprint(sent) || !strings.Contains(string(text), `"Low":null`) {
		t.Errorf("%s gives %v: %v", text, got, err)
	}
}
