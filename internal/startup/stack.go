// Package startup spares a process that lives for milliseconds some of the cost
// of starting. It changes no behaviour. It imports next to nothing, so that it
// is initialised before the libraries whose initialisation it speeds up.
package startup

func init() { ReserveStack() }

// ReserveStack has the goroutine's stack grow once, while it is shallow. Doubling it deep inside a
// parser copies and walks every frame each time, and pages in the tables that describe them.
func ReserveStack() { grow(0) }

// grow has a large frame, which it never touches when given zero.
//
//go:noinline
func grow(n int) byte {
	if n == 0 {
		return 0
	}
	var frame [100 << 10]byte
	frame[n] = 1
	return frame[n/2]
}
