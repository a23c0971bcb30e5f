//go:build !linux && !darwin

package mcp

func ancestorOf(int) (ancestor, bool) { return ancestor{}, false }
