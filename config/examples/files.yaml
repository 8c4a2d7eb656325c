# Any folder of scans, with a table of scores. docs/cohorts.md has the rules.
output: results/my-cohort
cohort:
  layout: files
  images: data/scans/{id}_T1.nii.gz   # P01_v1_T1.nii.gz has the id P01_v1
  table: data/scores.xlsx
  id_column: Scan
  person_pattern: '^P\d+'             # P01_v1 and P01_v2 are one person, and stay in one fold
  outcome: MMSE
  covariates: [Age, Sex, Education]
