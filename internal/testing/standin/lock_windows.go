package standin

// lock does nothing, since the stand-ins are not built on Windows.
func lock(string) (unlock func()) { return func() {} }
