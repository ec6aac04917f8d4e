package train

import "github.com/ballast/ballast/internal/tensor"

// Lens looks at a run's weights at one step. It is valid only during the call that is given it.
type Lens struct {
	Run  Run
	Step int

	trainer   *trainer
	variables []tensor.Tensor
}
