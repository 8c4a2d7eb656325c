# The output of Clinica's t1-linear, which is registered to MNI space. The scores stay in the BIDS tree.
output: results/caps
cohort:
  layout: bids
  images: data/caps
  bids_root: data/bids
  entities: {desc: Crop}   # desc: null takes the uncropped images
  space: mni
  covariates: [age, sex]
