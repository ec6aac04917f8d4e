package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

var zhang = Paper{
	Name: "zhang", Citation: "Zhang, Bengio, Hardt, Recht and Vinyals (2017), Understanding deep learning requires rethinking generalization",
	About: "Networks fit random labels: Table 1 and Figure 1", Takes: "17 minutes for the MLPs; the others need a GPU",
	Models: zhangOrder, Data: "cifar10", run: runZhang,
}

var zhangOrder = []string{"inception", "inception-no-bn", "alexnet", "mlp3x512", "mlp1x512"}

// zhangRow is a row of Table 1 on the true labels, with its test accuracy.
type zhangRow struct {
	crop, decay bool
	test        float64
}

// zhangModel is a model's recipe and its published figures.
type zhangModel struct {
	model models.Model
	rate  float64
	cost  float64    // Of a run, against the smallest model's.
	rows  []zhangRow // The first has neither crops nor decay.

	randomTrain, randomTest float64
	slowdown                float64 // 0 for the models that Figure 1 leaves out.
}

var zhangModels = map[string]zhangModel{
	"inception":       {models.Inception(true), 0.1, 60, []zhangRow{{false, false, .8575}, {false, true, .8603}, {true, false, .8931}, {true, true, .8905}}, 1, .0978, 3.6},
	"inception-no-bn": {models.Inception(false), 0.1, 60, []zhangRow{{false, false, .8200}, {false, true, .8300}}, 1, .1012, 0},
	"alexnet":         {models.AlexNet(), 0.01, 10, []zhangRow{{false, false, .7607}, {false, true, .7736}, {true, false, .7966}, {true, true, .8122}}, .9982, .0986, 1.55},
	"mlp3x512":        {models.MLP(512, 512, 512), 0.01, 0.5, []zhangRow{{false, false, .5239}, {false, true, .5335}}, 1, .1048, 0},
	"mlp1x512":        {models.MLP(512), 0.01, 1, []zhangRow{{false, false, .5051}, {false, true, .5039}}, .9934, .1061, 1.96},
}

// zhangShortOfFit has the published training accuracies on true labels that are not 100%.
var zhangShortOfFit = map[string]float64{"alexnet, crops, decay": .9990, "alexnet, crops": .9982, "mlp1x512, decay": .9980}

var zhangCorruption = []float64{0, 0.2, 0.4, 0.6, 0.8, 1}

const zhangDecay, zhangFit = 1e-4, 0.98

func (m zhangModel) recipe(row zhangRow) train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.LearningRate, r.Schedule, r.Epochs = m.model, m.rate, train.Schedule{Kind: train.Exponential, Factor: 0.95}, 100
	r.Crop, r.Normalize, r.Augment.Crop = 28, train.NormalizeImage, row.crop
	if row.decay {
		r.WeightDecay = zhangDecay
	}
	return r
}

func (r zhangRow) name(model string) string {
	return model + map[bool]string{true: ", crops"}[r.crop] + map[bool]string{true: ", decay"}[r.decay]
}

func runZhang(ctx context.Context, l *lab) error {
	if l.Quick {
		return demonstrateZhang(ctx, l)
	}
	if !slices.Equal(l.set.Shape, []int{3, 32, 32}) || l.set.Outputs() != 10 || l.set.Test == nil {
		return fault.Input("--data %s is not CIFAR-10 with its test set", l.Data)
	}
	l.note(fmt.Sprintf("The paper leaves these open: batches of 128, PyTorch's initialisation, a weight decay of %g, and at most 100 epochs. "+
		"A run stops at 99.95%% training accuracy. Times to fit are to %g%%, as the paper's own smallest MLP ends at 99.34%%.", zhangDecay, 100*zhangFit))
	l.note("Each row is one seed. Slowdowns, times to fit and errors under corruption were read off the paper's plots.")

	var parts []train.Part
	results := map[string]*audit.LabelsResult{}
	for _, name := range l.Models {
		m := zhangModels[name]
		for i, row := range m.rows {
			plan := audit.LabelsPlan{Seeds: 1, FitAt: zhangFit, StopAt: 0.9995}
			if i == 0 {
				if plan.Corruption = []float64{0, 1}; m.slowdown > 0 {
					plan.Corruption = zhangCorruption
				}
				if name == l.Models[0] { // Inception, unless that is left out.
					plan.Inputs = audit.DefaultLabelsPlan().Inputs
				}
			}
			results[row.name(name)] = &audit.LabelsResult{}
			parts = append(parts, labelsPart(row.name(name), m.cost, l.set, m.recipe(row), plan, results[row.name(name)]))
		}
	}
	if err := l.study.Do(ctx, parts); err != nil {
		return err
	}
	for _, name := range zhangOrder {
		checkZhang(l, name, results)
	}
	panels := results[l.Models[0]].Figures()[:3]
	panels[0].Title += " of " + l.Models[0]
	panels[0].Series = slices.DeleteFunc(panels[0].Series, func(s figure.Series) bool { return strings.HasPrefix(s.Name, "corrupted") })
	panels[1].Series, panels[2].Series = nil, nil
	for _, name := range l.Models {
		for i := 1; i < len(panels) && zhangModels[name].slowdown > 0; i++ {
			panels[i].Series = append(panels[i].Series, results[name].Figures()[i].Series...)
		}
	}
	l.plot(panels...)
	return nil
}

// labelsPart leaves the result without conditions if every run diverges, so that its claims fail.
func labelsPart(name string, cost float64, set *data.Set, recipe train.Recipe, plan audit.LabelsPlan, into *audit.LabelsResult) train.Part {
	return train.Part{Name: strings.ReplaceAll(name, ", ", "-"), Runs: plan.Runs(), Cost: cost, Do: func(ctx context.Context, options train.Options) error {
		result, err := audit.Labels(ctx, set, recipe, plan, options)
		if err == nil {
			*into = *result
		}
		return unlessDiverged(err)
	}}
}

func checkZhang(l *lab, name string, results map[string]*audit.LabelsResult) {
	m := zhangModels[name]
	check := func(row string, corruption float64, inputs train.Scramble, claim Claim, of func(*audit.Condition) *audit.Estimate) {
		claim.Name = row + ": " + claim.Name
		condition := cmp.Or(results[row], &audit.LabelsResult{}).Condition(corruption, inputs)
		l.checkIf(name, claim, of(cmp.Or(condition, &audit.Condition{})))
	}
	for _, row := range m.rows {
		check(row.name(name), 0, "", fits("true labels", cmp.Or(zhangShortOfFit[row.name(name)], 1)), trainAccuracy)
		check(row.name(name), 0, "", Claim{Name: "test accuracy", Published: &row.test, Accepts: within(row.test, 0.025), Percent: true}, testAccuracy)
	}
	check(name, 1, "", fits("random labels", m.randomTrain), trainAccuracy)
	check(name, 1, "", Claim{Name: "test accuracy after random labels", Published: &m.randomTest, Accepts: between(0.09, 0.11), Percent: true}, testAccuracy)
	if m.slowdown > 0 {
		check(name, 1, "", Claim{Name: "slowdown on random labels", Published: &m.slowdown, Accepts: within(m.slowdown, m.slowdown/3)}, slowdown)
	}
	switch name {
	case "inception":
		for i, inputs := range audit.DefaultLabelsPlan().Inputs {
			ratio := []float64{6, 9, 8}[i] / 5
			check(name, 0, inputs, Claim{Name: fmt.Sprintf("slowdown on %s pixels", inputs), Published: &ratio, Accepts: within(ratio, ratio/3)}, slowdown)
		}
	case "mlp1x512":
		for i, published := range []float64{0.66, 0.76, 0.86, 0.88} {
			corruption := zhangCorruption[i+1]
			claim := Claim{Name: fmt.Sprint("error on test labels corrupted at ", corruption), Published: &published, Accepts: within(published, 0.03), Percent: true}
			check(name, corruption, "", claim, func(c *audit.Condition) *audit.Estimate { return c.NoisyTestAccuracy.Complement() })
		}
	}
}

func fits(what string, published float64) Claim {
	return Claim{Name: "training accuracy on " + what, Published: &published, Accepts: atLeast(zhangFit), Percent: true}
}

func trainAccuracy(c *audit.Condition) *audit.Estimate { return c.TrainAccuracy }

func testAccuracy(c *audit.Condition) *audit.Estimate { return c.TestAccuracy }

func slowdown(c *audit.Condition) *audit.Estimate { return c.Slowdown }

func demonstrateZhang(ctx context.Context, l *lab) error {
	l.note("It trains mlp:256 on 1,000 MNIST digits, under three seeds. The published figures are those of MLP 1×512 on CIFAR-10.")
	recipe, plan, result := train.DefaultRecipe(), audit.DefaultLabelsPlan(), &audit.LabelsResult{}
	recipe.Model, recipe.TrainSize, recipe.LearningRate, recipe.Epochs = models.MLP(256), 1000, 0.02, 100
	plan.Corruption, plan.Seeds, plan.StopAt = zhangCorruption, 3, plan.FitAt
	if err := l.study.Do(ctx, []train.Part{labelsPart("mlp256", 1, l.set, recipe, plan, result)}); err != nil {
		return err
	}
	m, random := zhangModels["mlp1x512"], result.Condition(1, "")
	l.check(fits("true labels", 1), result.Conditions[0].TrainAccuracy)
	l.check(fits("random labels", m.randomTrain), random.TrainAccuracy)
	for _, inputs := range plan.Inputs {
		l.check(fits(string(inputs)+" pixels", 1), result.Condition(0, inputs).TrainAccuracy)
	}
	l.check(Claim{Name: "test accuracy after random labels", Published: &m.randomTest, Accepts: between(0.07, 0.14), Percent: true}, random.TestAccuracy)
	l.check(Claim{Name: "slowdown on random labels", Published: &m.slowdown, Accepts: between(1.1, 4)}, random.Slowdown)
	l.plot(result.Figures()[:3]...)
	return nil
}
