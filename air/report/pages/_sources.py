"""What the methods text cites."""

SOURCES = {
    "template": (
        "Fonov et al. (2009). Unbiased nonlinear average age-appropriate brain templates from birth to adulthood. "
        "NeuroImage.",
        "Fonov et al. (2011). Unbiased average age-appropriate atlases for pediatric studies. NeuroImage.",
    ),
    "n4": (
        "Tustison et al. (2010). N4ITK: improved N3 bias correction. IEEE Transactions on Medical Imaging.",
    ),
    "itk": ("Lowekamp et al. (2013). The design of SimpleITK. Frontiers in Neuroinformatics.",),
    "demons": (
        "Thirion (1998). Image matching as a diffusion process: an analogy with Maxwell's demons. "
        "Medical Image Analysis.",
    ),
    "haufe": (
        "Haufe et al. (2014). On the interpretation of weight vectors of linear models in multivariate "
        "neuroimaging. NeuroImage.",
    ),
    "max": (
        "Nichols and Holmes (2002). Nonparametric permutation tests for functional neuroimaging. Human Brain Mapping.",
    ),
    "smith": ("Winkler et al. (2014). Permutation inference for the general linear model. NeuroImage.",),
    "atlas": (
        "Makris et al. (2006). Decreased volume of left and total anterior insular lobule in schizophrenia. "
        "Schizophrenia Research.",
        "Frazier et al. (2005). Structural brain magnetic resonance imaging of limbic and thalamic volumes in "
        "pediatric bipolar disorder. American Journal of Psychiatry.",
        "Desikan et al. (2006). An automated labeling system for subdividing the human cerebral cortex on MRI scans "
        "into gyral based regions of interest. NeuroImage.",
        "Goldstein et al. (2007). Hypothalamic abnormalities in schizophrenia: sex effects and genetic "
        "vulnerability. Biological Psychiatry.",
    ),
    "gradients": ("Sundararajan, Taly and Yan (2017). Axiomatic attribution for deep networks. ICML.",),
    "snakemake": ("Mölder et al. (2021). Sustainable data analysis with Snakemake. F1000Research.",),
}
