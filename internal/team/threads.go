package team

import (
	"reflect"

	"github.com/gomlx/compute"
)

// threaded is a program that its backend may run on several threads of its own.
type threaded struct {
	compute.Executable
	backend compute.Backend
	threads int
}

func (t threaded) Execute(inputs []compute.Buffer, donate []bool, device compute.DeviceNum) ([]compute.Buffer, error) {
	// The backend offers this only on a field of an internal type.
	scheduler := reflect.ValueOf(t.backend).Elem().FieldByName("Scheduler").Interface().(interface{ SetMaxIntraCallParallelism(int) })
	scheduler.SetMaxIntraCallParallelism(t.threads)
	defer scheduler.SetMaxIntraCallParallelism(1)
	return t.Executable.Execute(inputs, donate, device)
}
