package gate

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/testkit"
)

type item struct {
	Name  string          `json:"name"`
	Holds *bool           `json:"holds"`
	Value *stats.Estimate `json:"value"`
}

type result struct {
	item
	Items []item `json:"items"`
	None  []item `json:"none"`
	Count int    `json:"-"`
}

func TestConditions(t *testing.T) {
	const text = `{"name": "a", "value": {"mean": 0.02, "low": 0.01, "high": null}, "none": [], "items": [
		{"name": "corrupted-0.5", "holds": null, "value": {"mean": 1}}, {"name": "b", "holds": true, "value": {"mean": 3}}]}`
	for condition, want := range map[string]bool{
		"value>0.02": false, "value >= 0.02": true, "Value>1%": true, "value.low<0.015": true, "value!=0.02": false, "value.low!=0.02": true,
		"name==a": true, "name='b'": false, "items.value>2": true, "items[0].value>2": false, "items[-1].value>2": true,
		"items[corrupted-0.5].value<2": true, "items.holds==false": false, "items.length>1": true, "none.value>0": false,
		// A gate that cannot tell stays shut.
		"value.high>9": true, "items[c].value>9": true, "items[7].value>9": true, "holds==false": true,
	} {
		c, err := Parse(condition, reflect.TypeFor[*result]())
		testkit.Check(t, err)
		if reason, err := c.Test([]byte(text)); err != nil || (reason != "") != want {
			t.Errorf("%s: %q, %v", condition, reason, err)
		}
	}
	for condition, want := range map[string]string{
		"value": "a comparison", "valu>1": "has holds, items, name, none, value", "items.value.top>1": "items.value has high", "count>1": "unknown",
		"value>big": "is a number", "name>1": "== or !=", "items>1": "unknown", "name[0]==a": "not a list", "holds==yes": "true or false", "name.x==1": "no fields",
	} {
		if _, err := Parse(condition, reflect.TypeFor[result]()); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", condition, err)
		}
	}
}
