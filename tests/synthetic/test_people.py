from dataclasses import asdict, replace

import numpy as np
import pytest

from air.errors import InputError
from air.synthetic import SyntheticSpec
from air.synthetic._people import draw_score, draw_visits

TERMS = ("shared", "individual", "age", "site")


@pytest.fixture(scope="module")
def visits():
    return draw_visits(2000, seed=0)


def mmse(visits, **settings):
    spec = SyntheticSpec(**settings)
    return np.array([draw_score(visit, spec, 0).mmse for visit in visits])


def residual(y, *columns):
    design = np.column_stack([np.ones(len(y)), *columns])
    return y - design @ np.linalg.lstsq(design, y)[0]


def age_and_site(visits):
    site = np.array([visit.person.site.code for visit in visits])
    return [visit.age for visit in visits], site[:, None] == np.unique(site)


def latents(visits):
    return np.array([[v.atrophy, v.person.thinning, v.ventricles] for v in visits]).T


def test_scores_pile_up_under_the_ceiling_with_a_long_tail(visits):
    y = mmse(visits)
    assert y.dtype.kind == "i"
    assert y.max() == 30
    assert 0.08 < np.mean(y == 30) < 0.3
    assert 25 < y.mean() < np.median(y)
    assert 2.5 < y.std() < 4.5


def test_scores_stay_in_range_however_strong_the_effects(visits):
    y = mmse(visits[:200], individual_effect=10, age_effect=10)
    assert (y.min(), y.max()) == (0, 30)


@pytest.mark.parametrize(("strength", "low", "high"), [(1, 0, 0.7), (0, 0.99, 1)])
def test_the_product_of_atrophy_and_thinning_matters_only_with_the_individual_effect(
    visits, strength, low, high
):
    y = mmse(visits, individual_effect=strength)
    atrophy, thinning, _ = latents(visits)
    linear = [atrophy, thinning, *age_and_site(visits)]
    assert low < residual(y, *linear, atrophy * thinning).std() / residual(y, *linear).std() <= high


def test_without_brain_effects_adjusting_for_age_and_site_leaves_nothing(visits):
    y = mmse(visits, shared_effect=0, individual_effect=0)
    age, site = age_and_site(visits)
    adjusted = residual(y, age, site)
    assert adjusted.var() < 0.9 * min(residual(y, age).var(), residual(y, site).var())
    brain = latents(visits)
    everything = [age, site, brain.T, brain.T**2, site * brain[2][:, None], brain[0] * brain[1]]
    assert residual(y, *everything).var() > 0.98 * adjusted.var()


@pytest.mark.parametrize("term", TERMS)
def test_an_effect_scales_its_own_term_and_nothing_else(visits, term):
    default = draw_score(visits[0], SyntheticSpec(), 0)
    doubled = draw_score(visits[0], SyntheticSpec(**{f"{term}_effect": 2}), 0)
    assert getattr(default, term) != 0
    assert asdict(doubled) == pytest.approx(asdict(replace(default, **{term: 2 * getattr(default, term)})))


def test_a_larger_cohort_holds_the_smaller_one(visits):
    assert set(draw_visits(30, seed=0)) < set(visits)
    assert not set(draw_visits(30, seed=1)) & set(visits)


def test_no_two_people_share_an_id(visits):
    baselines = [visit.person.rid for visit in visits if visit.year == 0]
    assert len(set(baselines)) == len(baselines)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("people", 1),
        ("people", 10_001),
        ("people", 20.5),
        ("individual_effect", -1),
        ("age_effect", float("nan")),
        ("site_effect", "1"),
        ("space", "aligned"),
    ],
)
def test_a_bad_setting_is_named(key, value):
    with pytest.raises(InputError, match=rf"synthetic.*{key} is .*use"):
        SyntheticSpec(**{key: value})
