package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/machine/doctor"
	"gpubench/internal/testing/synthetic"
	"gpubench/reports"
)

// Keys come from the types that are encoded, so that those which are left out
// when empty are guarded too. The report's own types are private, so its keys
// come from a report.
func TestJSONKeys(t *testing.T) {
	today := names{}
	for path, encoded := range map[string]reflect.Type{
		"results ":          reflect.TypeFor[result.Run](),
		"compare ":          reflect.TypeFor[regress.Comparison](),
		"history ":          reflect.TypeFor[history.History](),
		"history-entry ":    reflect.TypeFor[dataset.Set](),
		"doctor ":           reflect.TypeFor[doctor.Findings](),
		"report .answers[]": reflect.TypeFor[answer.Answer](),
	} {
		addKeysOfType(today, path, encoded)
	}
	addKeysOfValue(today, "report ", eventfulReport(t))
	keeps(t, "json", today)
}

func addKeysOfType(keys names, path string, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		addKeysOfType(keys, path, t.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		addKeysOfType(keys, path+"[]", t.Elem())
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return
		}
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && key == "":
				addKeysOfType(keys, path, field.Type)
			case field.IsExported() && key != "-":
				inner := path + "." + cmp.Or(key, field.Name)
				keys.add(inner)
				addKeysOfType(keys, inner, field.Type)
			}
		}
	default:
	}
}

func addKeysOfValue(keys names, path string, value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			addKeysOfValue(keys, path+"[]", element)
		}
	case map[string]any:
		for key, element := range value {
			keys.add(path + "." + key)
			addKeysOfValue(keys, path+"."+key, element)
		}
	}
}

// eventfulReport returns the decoded report of several runs, of which one went wrong in every way.
func eventfulReport(t *testing.T) any {
	t.Helper()
	var runs []*result.Run
	for seed := range uint64(4) {
		runs = append(runs, synthetic.Small(seed))
	}
	bad, failure := runs[0], &result.Failure{Kind: result.Errored, Message: "refused"}
	bad.SelfTest, bad.Warnings = failure, []string{"disturbed"}
	last := len(bad.Cases) - 1
	bad.Cases[last].Status, bad.Cases[last].Failure = result.Failed, failure
	bad.Cases[last-1].Status, bad.Cases[last-1].Reason = result.Skipped, "unsupported"

	var text bytes.Buffer
	require.NoError(t, reports.JSON(&text, runs...))
	var report any
	require.NoError(t, json.Unmarshal(text.Bytes(), &report))
	return report
}
