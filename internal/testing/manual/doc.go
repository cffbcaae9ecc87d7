// Package manual tests that the documentation's links lead somewhere.
package manual
