# A diagnosis: on the OASIS-1 slabs, any dementia (CDR above 0) against none.
output: results/oasis1-diagnosis
cohort:
  layout: files
  images: data/oasis1/nifti/{id}.nii.gz
  table: data/oasis1/oasis_cross-sectional.csv
  id_column: ID
  person_pattern: 'OAS1_\d+'   # _MR2 is a rescan of the _MR1 person
  outcome: CDR
  cases: [0.5, 1, 2]
  controls: [0]
  covariates: [Age, M/F, Educ]
  space: aligned
baselines:                     # beside the mean and the covariates
  covariates and brain volume: [Age, M/F, Educ, nWBV]
labels: {M/F: Sex, Educ: Education, nWBV: brain volume}
credit: >-
  Data were provided by OASIS-1: Cross-Sectional. Principal Investigators: D. Marcus, R. Buckner, J. Csernansky,
  J. Morris; P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910, P20 MH071616, U24 RR021382
  (doi:10.1162/jocn.2007.19.9.1498).
