package quictransport

// SetQUICSeats holds for new servers until restore is called.
func SetQUICSeats(seats int) (restore func()) {
	before := quicSeats
	quicSeats = seats
	return func() { quicSeats = before }
}
