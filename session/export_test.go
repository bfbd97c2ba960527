package session

// AddCrowd makes the server count links that it does not have.
func (s *Server) AddCrowd(links int64) { s.crowd.Add(links) }
