package server

import "github.com/ringward/ringward/internal/store"

func (s *Server) Store() *store.Store { return s.store }
