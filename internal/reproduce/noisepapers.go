package reproduce

// noisePapers are those on gradient noise and convergence.
var noisePapers []Paper
