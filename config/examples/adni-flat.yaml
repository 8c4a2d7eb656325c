# ADNI files that were moved into one folder. Their names hold no scan date, so the collection CSV gives it.
output: results/adni-flat
cohort:
  layout: adni
  images: data/adni-flat
  collection: data/collection.csv   # the CSV button of the image collection, in the IDA
  table: data/MMSE.csv
  covariates: [Age, Sex]            # the MMSE table has neither, so they come from the collection
