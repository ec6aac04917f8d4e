package main

// assumptionCommands are the audits of what SGD's guarantees assume.
type assumptionCommands struct{}
