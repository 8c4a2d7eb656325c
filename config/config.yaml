# The defaults. Your own file is merged over them: snakemake --cores 8 --configfile my.yaml
# Paths are relative to the working directory. config/README.md describes every key.

output: results
seed: 0

cohort:
  layout: synthetic       # synthetic | files | adni | bids
  images: null            # files: a pattern such as data/{id}.nii.gz; adni, bids: the root folder
  table: null             # the scores, as CSV, TSV or xlsx; bids can find its own
  id_column: null         # files: the column that holds {id}
  person_pattern: null    # the part of an id that names the person, as a regular expression
  person_column: null     # or the column that does
  outcome: auto           # any numeric column; auto finds MMSE, MMSCORE or MMS
  outcome_range: auto     # [low, high] or null; auto is [0, 30] for MMSE
  covariates: []          # columns such as age, sex and education
  site_column: null
  space: native           # native | mni | aligned
  orientation: null       # for files that state none: where the array axes point, such as LAS
  max_gap_days: 90        # between a scan and its score
  visits: first           # adni, bids: first | all
  date_order: auto        # auto | day_first | month_first
  max_excluded: 0.1       # stop if a larger share of the scans is unreadable or fails QC
  include: []             # ids of scans to keep even if they fail QC
  exclude: []             # ids of scans to leave out

normalize: true           # scale each scan's brightness; false for modulated grey-matter maps
sample: slice             # slice | slab | volume
slices:
  axis: coronal           # coronal | axial | sagittal
  count: 10
  position: null          # the middle of the slab in millimetres; null is the middle of the grid

models: [air, air_centered, homo, hetero]   # also ols, lrmr, trlasso, dkn, vit
air:
  patch: 4
  attention: linear       # linear | softmax | correlation
  solver: lbfgs           # lbfgs | als
  key_rank: null
  value_rank: null
  spatial: null           # null | smooth | tv

folds: 5
inner_folds: 3
validation: people        # people | sites (leave one site out)
adjust: none              # what is done with the covariates: none | include | regress
harmonize: false          # remove each site's location and scale
permutations: 0

featured: air_centered
show_ids: false

synthetic:
  people: 200
  individual_effect: 1.0  # 0 leaves only the effect that everyone shares
