package runfolder

import "testing"

func TestTextIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"cat": "cat", "-1": "-1", "+2.5e3": "+2.5e3", "-": "-", "a=b": "a=b",
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-inf": "'-inf", "+1+1": "'+1+1", "  =1": "'  =1", "＝1": "'＝1",
		"a;=1+1": "a;'=1+1", "\t=1": `\t=1`, "\x1b[2J": `\x1b[2J`,
	} {
		if got := Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
