simulate-slices:
  scenario: 1
  spots: 320
  slices: 3
  features: 2000
  depth: 300.0
  modality: peaks
  format: fragments
  cells: null
  biological-effect: 0.5
  technical-effect: 0.1
  independent-effects: false
  references: null
  seed: 0
