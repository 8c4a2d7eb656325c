# Raw IXI heads, which AIR registers itself. They have no MMSE, so the outcome is age.
output: results/ixi
cohort:
  layout: files
  images: data/ixi/T1/{id}-*_T1.nii.gz
  table: data/ixi/participants.csv
  id_column: subject
  person_pattern: '.+'   # one scan a person
  outcome: age
units: years
credit: "Data: the IXI project, brain-development.org/ixi-dataset, CC BY-SA 3.0."
