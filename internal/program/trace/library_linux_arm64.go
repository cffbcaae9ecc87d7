package trace

import _ "embed" // the injected library

//go:embed inject/linux-arm64.so
var library []byte
