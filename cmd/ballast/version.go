package main

import (
	"fmt"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/train"
)

type versionCommand struct{}

func (versionCommand) Run(screen *console) error {
	v := train.BuildVersions()
	return screen.print(fmt.Sprintf("ballast %s (%s, GoMLX %s, SIMD %t, XLA %t)\n",
		v.Ballast, v.Go, v.GoMLX, backend.BuiltWithSIMD, v.GoXLA != ""))
}
