//go:build !profile

package service

import "net/http"

func serveProfiles(*http.ServeMux) {}
