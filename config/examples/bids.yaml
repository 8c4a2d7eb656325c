# A raw BIDS dataset. The scores are found in sub-*_sessions.tsv, phenotype/ or participants.tsv.
output: results/bids
cohort:
  layout: bids
  images: data/bids
  outcome: auto   # MMSE, MMSCORE or MMS; or name any numeric column
  visits: first
  covariates: [age, sex]
