package train

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// chance decides all that is random in a run after its initial weights. Each choice is keyed by
// its step, so that it does not matter where the run was cut or forked.
type chance struct {
	order batchOrder
	seed  uint64 // For everything but the order.
}

// What the host supplies for each step: four lists, two of them with entries of their own.
const (
	drawnRows = iota
	drawnViews
	drawnKeys
	drawnNumbers
)

const (
	dropoutKey = iota
	noiseKey
	jumpKey
	keyCount
)

const (
	drawnStep = iota // How many steps came before.
	drawnRate
	drawnNoiseSize
	numberCount
)

var keyShape = compute.RNGPhilox.StateShape()

// draw returns the lists for count steps from the given one, padded to the stepper's capacity.
func (t *trainer) draw(c chance, first, count, capacity int) []tensor.Tensor {
	r, images, keySize := t.recipe, 1, keyShape.Size()
	if r.Augment != (Augment{}) {
		images = r.BatchSize
	}
	rows, views := make([]int32, capacity*r.BatchSize), make([]int32, capacity*images*viewSize)
	keys, numbers := make([]uint64, capacity*keyCount*keySize), make([]float64, capacity*numberCount)
	c.order.fill(rows, first, count)
	t.train.toSlots(rows[:count*r.BatchSize])
	for i := range count {
		step, keys, numbers := first+i, keys[i*keyCount*keySize:], numbers[i*numberCount:]
		numbers[drawnStep], numbers[drawnRate] = float64(step), r.rateAfter(step)
		if r.Augment != (Augment{}) {
			t.inputs.drawViews(views[i*images*viewSize:][:images*viewSize], r.Augment, random.Stream(c.seed, random.Augment, step))
		}
		if t.network.drawsMasks() {
			keys[dropoutKey*keySize] = random.Stream(c.seed, random.Dropout, step).Uint64()
		}
		if r.Noise != (Noise{}) {
			stream := random.Stream(c.seed, random.Noise, step)
			keys[noiseKey*keySize] = stream.Uint64()
			numbers[drawnNoiseSize] = r.NoiseScale * r.Noise.size(stream)
		}
		if r.Perturb > 0 {
			keys[jumpKey*keySize] = random.Stream(c.seed, random.Jump, step).Uint64()
		}
	}
	return []tensor.Tensor{
		drawnRows: tensor.Of(rows, capacity, r.BatchSize), drawnViews: tensor.Of(views, capacity, images, viewSize),
		drawnKeys: tensor.Of(keys, capacity, keyCount, keySize), drawnNumbers: tensor.Of(numbers, capacity, numberCount),
	}
}

// stepDraws picks one step's entries out of the lists, inside the graph.
type stepDraws struct {
	lists nodes // By step, and then by run if there is a stack.
	index *graph.Node
}

func (d stepDraws) of(list int) *graph.Node { return d.entry(d.lists[list]) }

func (d stepDraws) entry(byStep *graph.Node) *graph.Node {
	return graph.Gather(byStep, graph.Reshape(d.index, 1))
}

// key is for a single run.
func (d stepDraws) key(which int) *graph.Node {
	return graph.ReshapeWithShape(graph.Slice(d.of(drawnKeys), graph.AxisElem(which)), keyShape)
}

// number returns each run's float64 scalar.
func (d stepDraws) number(which int) *graph.Node {
	byStep := graph.SliceAxis(d.lists[drawnNumbers], -1, graph.AxisElem(which)) // Cut once, outside the loop.
	return graph.Squeeze(d.entry(byStep), -1)
}
