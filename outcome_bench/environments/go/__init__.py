"""Go: modules from a proxy or else from Debian, and `go test`."""
