package trace

import _ "embed" // the injected library

//go:embed inject/linux-amd64.so
var library []byte
