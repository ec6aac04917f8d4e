package team

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"pgregory.net/rapid"
)

func backends(t *testing.T, count int) (members []compute.Backend) {
	for range count {
		members = append(members, must(gobackend.New("intra_call_parallelism=1,ops_sequential,creation_order,activation_arena=false,no_probe")))
		t.Cleanup(members[len(members)-1].Finalize)
	}
	return members
}

// tangle adds random operations on 4×4 values, placed at random, with loops and choices down to the given depth. It returns two values.
func tangle(t *Team, stream *rand.Rand, values []*graph.Node, depth int) []*graph.Node {
	g, values := values[0].Graph(), slices.Clone(values)
	pick := func() *graph.Node { return values[stream.IntN(len(values))] }
	closure := func(state []*graph.Node, build func(inputs []*graph.Node) []*graph.Node) *graph.Function {
		return graph.NewClosure(g, func(g *graph.Graph) (inputs []*graph.Node) {
			for _, value := range state {
				inputs = append(inputs, graph.Parameter(g, g.UniqueName("state"), value.Shape()))
			}
			return build(inputs)
		})
	}
	inner := func(inputs []*graph.Node) []*graph.Node {
		return tangle(t, stream, slices.Concat(inputs, values), depth-1)
	}
	for range 12 {
		switch x, y := pick(), pick(); stream.IntN(6 + min(depth, 2)) {
		case 0:
			values = append(values, graph.Add(x, y))
		case 1:
			values = append(values, graph.Tanh(graph.Mul(x, y)))
		case 2:
			values = append(values, graph.Sub(x, graph.ReduceAndKeep(y, graph.ReduceSum, 0)))
		case 3:
			values = append(values, graph.Concatenate([]*graph.Node{graph.Slice(x, graph.AxisRange(1, 4)), graph.Slice(y, graph.AxisElem(0))}, 0))
		case 4:
			values = append(values, graph.Reshape(graph.Neg(graph.Reshape(x, 16)), 4, 4))
		case 5:
			values = append(values, graph.Transpose(x, 0, 1))
		case 6:
			values = append(values, graph.If(graph.LessThan(graph.ReduceAllSum(x), graph.ReduceAllSum(y)), closure(nil, inner), closure(nil, inner))...)
		case 7:
			state := []*graph.Node{graph.Const(g, int32(stream.IntN(3))), x, y}
			values = append(values, graph.While(closure(state, func(at []*graph.Node) []*graph.Node {
				return []*graph.Node{graph.LessThan(at[0], graph.Const(g, int32(2)))}
			}), closure(state, func(at []*graph.Node) []*graph.Node {
				return append([]*graph.Node{graph.OnePlus(at[0])}, inner(at[1:])...)
			}), state...)[1:]...)
		}
		if share := Share(stream.IntN(8)) / 4; share < 1 {
			t.Place(values[len(values)-1], share)
		}
	}
	return []*graph.Node{values[len(values)-1], graph.Identity(pick())}
}

func TestAnyPlacingGivesTheResultsOfOneBackend(t *testing.T) {
	all := backends(t, 4)
	rapid.Check(t, func(rt *rapid.T) {
		seed, team := rapid.Uint64().Draw(rt, "seed"), New(all[:rapid.IntRange(2, 4).Draw(rt, "members")]...)
		compiled := func(device compute.Backend, team *Team) *graph.Graph {
			g := graph.NewGraph(device, "tangle")
			x := graph.Parameter(g, "x", tensors.FromScalarAndDimensions(float32(0), 4, 4).Shape())
			square := graph.Square(x)
			team.Place(square, 0.5)
			return must(g, g.Compile(tangle(team, rand.New(rand.NewPCG(seed, 0)), []*graph.Node{x, square}, 2)...))
		}
		plain, cut := compiled(all[0], nil), compiled(team, team)
		if !team.Cuts() {
			rt.Fatal("the graph is not cut up")
		}
		stream := rand.New(rand.NewPCG(seed, 1))
		for range 3 { // Later calls are given the buffers of earlier ones.
			x := make([]float32, 16)
			for i := range x {
				x[i] = float32(stream.NormFloat64())
			}
			input := tensors.FromFlatDataAndDimensions(x, 4, 4)
			run := func(g *graph.Graph) []*tensors.Tensor {
				return g.RunWithBuffers([]compute.Buffer{must(input.Buffer(all[0], 0))}, []bool{false}, 0)
			}
			got := run(cut)
			for i, want := range run(plain) {
				if !reflect.DeepEqual(got[i].Value(), want.Value()) {
					rt.Fatalf("output %d is %v, want %v", i, got[i], want)
				}
			}
		}
	})
}

// Four pieces are squared and summed, and then scaled by their total.
func TestMembersWorkSideBySideUntilTheirPiecesMeet(t *testing.T) {
	team := New(backends(t, 2)...)
	g := graph.NewGraph(team, "pieces")
	var pieces []*graph.Node
	total := graph.Const(g, float32(0))
	for i, piece := range graph.Split(graph.Parameter(g, "x", tensors.FromScalarAndDimensions(float32(0), 8, 3).Shape()), 0, 4) {
		team.Place(piece, Share(i)/4)
		pieces = append(pieces, graph.Square(piece))
		total = graph.Add(total, graph.ReduceAllSum(pieces[i]))
	}
	scale := graph.Sqrt(total)
	for i, piece := range pieces {
		pieces[i] = graph.Div(piece, scale)
	}
	operations := team.main.operations
	schedule(operations, 2)
	got := map[slot]int{}
	for _, op := range operations {
		if op.cost == costly {
			got[op.slot]++
		}
	}
	want := map[slot]int{{phase: 1}: 6, {phase: 1, member: 1}: 4, {phase: 2}: 3, {phase: 3}: 2, {phase: 3, member: 1}: 2}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the operations in each slot are %v, want %v", got, want)
	}
}

func TestAGraphWithAnOperationThatIsNotNotedStaysWhole(t *testing.T) {
	team := New(backends(t, 2)...)
	g := graph.NewGraph(team, "floor")
	input := tensors.FromValue([]float32{1.5, -1.5})
	square := graph.Square(graph.Parameter(g, "x", input.Shape()))
	team.Place(square, 0.5)
	got := must(g, g.Compile(graph.Neg(graph.Floor(square)))).Run(input)[0].Value()
	if team.Cuts() || !reflect.DeepEqual(got, []float32{-2, -2}) {
		t.Errorf("got %v; cut up: %t", got, team.Cuts())
	}
}

// Whether threads would change such a sum depends on the processor, so this looks at the program.
func TestALongSumStaysOnOneThread(t *testing.T) {
	for _, isCut := range []bool{false, true} {
		for _, axes := range [][]int{{0}, {0, 1}} {
			team := New(backends(t, 2)...)
			team.hasPieces = isCut
			builder := team.Builder("sum")
			f := builder.Main()
			negated := must(f.Neg(must(f.Parameter("x", shapes.Make(dtypes.Float32, 512, 512), nil))))
			compiled := must(must(builder, f.Return([]value{must(f.ReduceSum(negated, axes...))}, nil)).Compile())
			if isCut {
				compiled = compiled.(*program).phases[0][0].program
			}
			if _, hasThreads := compiled.(threaded); hasThreads != (len(axes) == 1) {
				t.Errorf("over the axes %v, cut up %t: on threads %t", axes, isCut, hasThreads)
			}
		}
	}
}
