//go:build !linux

package freememory

func systemLimits() []uint64 { return nil }
