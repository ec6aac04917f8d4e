package freememory

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// systemLimits returns the memory that other programs leave, and the address space that `ulimit -v` leaves.
func systemLimits() []uint64 {
	limits := []uint64{statistic("/proc/meminfo", "MemAvailable:")}
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil {
		limits = append(limits, space.Cur-min(statistic("/proc/self/status", "VmSize:"), space.Cur-1))
	}
	return limits
}

// statistic returns a size in bytes, or 0 if the kernel does not give it.
func statistic(file, name string) uint64 {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), name)
	var kibibytes uint64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}
