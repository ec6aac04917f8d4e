package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns ` (did you mean "x"?)` for the choice nearest to a mistyped name, or "" if none is near.
func Suggest[Name ~string](name Name, choices ...Name) string {
	text, least := "", min(3, (len(name)+1)/2)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(string(name)), string(choice)); distance < least && distance < len(choice) {
			text, least = fmt.Sprintf(" (did you mean %q?)", choice), distance
		}
	}
	return text
}
