package cuda

// Peering is what a Runtime also implements if it has peer copies.
type Peering interface {
	// DisablePeerAccess undoes EnablePeerAccess. Access that is already off is
	// no error.
	DisablePeerAccess(peer int) error
	// EventCreateUntimed makes an event that only orders work, which is cheaper
	// to wait for than one that is timed (cudaEventDisableTiming).
	EventCreateUntimed() (Event, error)
}

// PeeringOf returns rt's Peering, or else an *UnsupportedError.
func PeeringOf(rt Runtime) (Peering, error) {
	if peering, ok := rt.(Peering); ok {
		return peering, nil
	}
	return nil, &UnsupportedError{What: "peer copies", Reason: "this back end has none"}
}
