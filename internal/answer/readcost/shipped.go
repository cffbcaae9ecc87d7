package readcost

import (
	_ "embed" // for the shipped measurements
	"encoding/json"
	"sync"
)

//go:embed shipped.json
var shippedJSON []byte

var shipped = sync.OnceValue(func() (models []*Model) {
	if err := json.Unmarshal(shippedJSON, &models); err != nil {
		panic(err) // a test reads the same file
	}
	return models
})

// Shipped returns the model of a GPU with this capability that was measured for gpubench, or nil.
func Shipped(capability int) *Model {
	for _, m := range shipped() {
		if m.Capability == capability {
			return m
		}
	}
	return nil
}
