# An ADNI download as it comes from the LONI IDA, unzipped.
output: results/adni
cohort:
  layout: adni
  images: data/ADNI
  table: data/ADNIMERGE.csv   # ADNI4 is not in ADNIMERGE: use the MMSE table, as adni-flat.yaml does
  max_gap_days: 90            # between a scan and its score
  visits: first               # all keeps every visit, with each person in one fold
  covariates: [AGE, PTGENDER, PTEDUCAT]
