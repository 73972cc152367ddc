# The demo of compare-conditions. Its slices are simulated by `make demo`, and not kept here.
simulate-slices:
  conditions: 2
  subjects: 3
  sections: 2
  fold-change: 4
  subject-effect: 0.1
  spots: 500
  features: 2000
  depth: 700
  format: fragments
