package data

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// partName is the part of a dataset that a file or a folder is named for.
type partName int

const (
	unnamedPart partName = iota
	trainPart
	testPart
	validationPart
	partNames
)

// content is what an array is named as holding.
type content int

const (
	otherContent content = iota
	featureContent
	labelContent
)

// fileName is what a name such as x_train.npy or emnist-test-labels-idx1-ubyte.gz says.
type fileName struct {
	part    partName
	content content
	isIDX   bool
	rest    string // Its other words, which tell one dataset from another.
}

var (
	partWords = map[string]partName{
		"train": trainPart, "training": trainPart, "test": testPart, "testing": testPart, "t10k": testPart,
		"val": validationPart, "valid": validationPart, "validation": validationPart,
	}
	contentWords = map[string]content{
		"x": featureContent, "images": featureContent, "image": featureContent, "imgs": featureContent, "features": featureContent,
		"inputs": featureContent, "y": labelContent, "labels": labelContent, "label": labelContent, "targets": labelContent, "target": labelContent,
	}
	// As in xtrain, trainX and mytrain-images.
	joinedWords = regexp.MustCompile(`\b([xy])(train|test|val)\b|\b(train|test|val)([xy])\b|(train|t10k|test) (images|labels)`)
	notWord     = regexp.MustCompile(`[^\pL\pN]+`)
	idxWords    = regexp.MustCompile(`\bidx\d (ubyte|byte|short|int|float|double)( gz)?$|\b(idx\d?|ubyte)( gz)?$`)
)

func parseFileName(name string) (parsed fileName) {
	name = notWord.ReplaceAllString(strings.ToLower(name), " ")
	parsed.isIDX = idxWords.MatchString(name)
	words := strings.Fields(joinedWords.ReplaceAllString(idxWords.ReplaceAllString(name, ""), " $1 $2 $3 $4 $5 $6 "))
	for _, word := range words {
		parsed.part, parsed.content = cmp.Or(partWords[word], parsed.part), cmp.Or(contentWords[word], parsed.content)
		if partWords[word] == unnamedPart && contentWords[word] == otherContent && !slices.Contains([]string{"gz", "npy", "data"}, word) {
			parsed.rest += word + " "
		}
	}
	if parsed.content == otherContent && slices.Contains(words, "data") {
		parsed.content = featureContent
	}
	return parsed
}

const digits = "0123456789"

// naturalKey sorts as names do, except that a last number counts by its value: 9.png comes before 10.png.
type naturalKey struct{ before, number, whole string }

func naturalKeyOf(name string) naturalKey {
	end := strings.LastIndexAny(name, digits) + 1
	if end == 0 {
		return naturalKey{name, "", name}
	}
	before := strings.TrimRight(name[:end], digits)
	return naturalKey{before, cmp.Or(strings.TrimLeft(name[len(before):end], "0"), "0"), name}
}

func (k naturalKey) compare(other naturalKey) int {
	return cmp.Or(strings.Compare(k.before, other.before), cmp.Compare(len(k.number), len(other.number)),
		strings.Compare(k.number, other.number), strings.Compare(k.whole, other.whole))
}
