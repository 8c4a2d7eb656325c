# fMRIPrep's T1s in MNI space, which need no registration. The scores are in the raw dataset, data/bids.
output: results/fmriprep
cohort:
  layout: bids
  images: data/bids/derivatives/fmriprep
  entities: {space: MNI152NLin2009cAsym, desc: preproc}
  space: mni
  covariates: [age, sex]
