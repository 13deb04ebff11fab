"""An approximate Gaussian posterior of each context's preference matrix.

In context c, logit P[i, j] = f_ci − f_cj + r_ij + r_cij. An arm's strength f_ci is a polynomial in
the features, w_i · φ(c), plus a part d_ci that is the context's own. The residuals r hold what
strengths cannot explain, such as cycles. kernels/context_variances.py fits each part's variance.

Inference is by expectation propagation. A site is the duels of one pair in one context. It sends a
Gaussian message to each part of its logit, and is updated as the other parts move. Arms are taken
to be independent of each other, but within an arm the posterior is exact.
"""

from typing import NamedTuple

from duelbudget.model.contract import kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels.functions import win_chance
from duelbudget.policies.kernels.state import floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError

# The parts of a site's logit. The first arm of a site has the lower number.
FIRST, SECOND, PAIR, SITE = range(4)
OWN = 0  # in `variances`, the context's own part of a strength; PAIR and SITE are there too
# A message is a precision, and that times a mean. A sum of messages also counts its duels.
PRECISION, SHIFT, DUELS = range(3)
CONTEXT, NEXT = 2, 3  # in `keys`, after the two arms
WINS, LOGIT, LOGIT_VARIANCE = range(3)  # in `tallies`
SITES, TERMS, CURSOR = range(3)  # in `sizes`
NO_SITE = 0  # sites are numbered from 1, so that untouched memory means an empty list
EARLIER_SITES = 20_000  # room for the votes of a warm start
REVISITS = 5  # older sites that are updated after each duel
FIRST_STEPS, LONGEST_STEP = 2, 1.5  # of Newton's method on a site's logit
EVEN_DUEL, TYPICAL_DUEL = 0.25, 0.2  # the precision that a duel gives about its logit


class Model(NamedTuple):
    """It starts with the constant as its only term."""

    sizes: Ints = ints(3, fill=(0, 1, 0))  # sites and terms in use, and the last site revisited
    variances: Floats = floats(4)
    factors: Ints = ints("terms", 3)  # three columns of the standard features, to be multiplied
    weights: Floats = floats("arms", "terms")  # the mean of w
    covariance: Floats = floats("arms", "terms", "terms")
    by_arm: Floats = floats("contexts", "arms", 3)  # the sum of the messages to a strength
    by_pair: Floats = floats("arms", "arms", 3)  # the sum of the messages to a pair's residual
    newest: Ints = ints("contexts")  # the head of its list of sites
    keys: Ints = ints("sites", 4)  # its arms, its context, and the next site of that context
    duels: Floats = floats("sites")
    tallies: Floats = floats("sites", 3)  # the first arm's wins, and the logit's mean and variance
    messages: Floats = floats("sites", 4, 2)  # to each part
    terms: Floats = floats("terms")  # φ of the current context
    gains: Floats = floats("arms", "terms")  # covariance times `terms`
    parts: Floats = floats(4, 4)  # working space for each part of the current site


@kernel
def product(standard: Floats, context: int, factors: Ints, term: int) -> float:
    """One term of φ(c): the product of three standardised features."""
    first, second = standard[context, factors[term, 0]], standard[context, factors[term, 1]]
    return float(first * second * standard[context, factors[term, 2]])


@kernel
def set_context(model: Model, standard: Floats, context: int) -> None:
    """Compute φ(c), which `polynomial` then uses."""
    for term in range(model.sizes[TERMS]):
        model.terms[term] = product(standard, context, model.factors, term)


@kernel
def polynomial(model: Model, arm: int) -> tuple[float, float]:
    """The mean and variance of w · φ in the current context. It also sets the arm's `gains`."""
    mean = variance = 0.0
    count = model.sizes[TERMS]
    for term in range(count):
        gain = 0.0
        for other in range(count):
            gain += model.covariance[arm, term, other] * model.terms[other]
        model.gains[arm, term] = gain
        mean += model.weights[arm, term] * model.terms[term]
        variance += gain * model.terms[term]
    return mean, variance


@kernel
def strength(
    model: Model, context: int, arm: int, mean: float, variance: float
) -> tuple[float, float, float]:
    """The mean and variance of f_ci, given those of w · φ, and the weight that w · φ has in it."""
    own = model.variances[OWN]
    kept = 1 / (1 + own * model.by_arm[context, arm, PRECISION])
    mean += own * model.by_arm[context, arm, SHIFT]
    return kept * mean, kept * (own + kept * variance), kept


@kernel
def residuals(model: Model, context: int, means: Floats, shrinkage: Floats) -> None:
    """For i < j, fill in the mean of r_ij + r_cij, and the strengths' weight in the logit."""
    pair, own = model.variances[PAIR], model.variances[SITE]
    for i in range(len(means)):
        for j in range(i + 1, len(means)):
            shrinkage[i, j] = 1 / (1 + pair * model.by_pair[i, j, PRECISION])
            means[i, j] = shrinkage[i, j] * pair * model.by_pair[i, j, SHIFT]
    site = model.newest[context]
    while site != NO_SITE:
        i, j = model.keys[site, FIRST], model.keys[site, SECOND]
        variance = own / (1 + own * model.messages[site, SITE, PRECISION])
        means[i, j] += variance * model.messages[site, SITE, SHIFT]
        shrinkage[i, j] /= 1 + own * model.duels[site] * TYPICAL_DUEL
        site = model.keys[site, NEXT]


@kernel
def observe(model: Model, standard: Floats, context: int, x: int, y: int, won: float) -> None:
    """Count a duel and update its site, then update some older sites in turn."""
    site = NO_SITE if x == y else _count(model, context, x, y, won, 1.0)
    for _ in range(1 + min(REVISITS, model.sizes[SITES])):
        if site == NO_SITE and model.sizes[SITES] > 0:
            site = model.sizes[CURSOR] = model.sizes[CURSOR] % model.sizes[SITES] + 1
        if site != NO_SITE:
            update_site(model, standard, site)
        site = NO_SITE


def count_earlier(model: Model, earlier: WarmStart) -> None:
    """Make sites of a warm start's votes. They send no message until they are updated."""
    if len(earlier.pairs) > EARLIER_SITES:
        raise InputError(
            f"the earlier votes cover {len(earlier.pairs):,} pairs, counted once in each context, "
            f"and contextual_thompson starts from at most {EARLIER_SITES:,}. Give it fewer votes."
        )
    for (x, y, context), (wins, losses) in zip(earlier.pairs, earlier.wins, strict=True):
        _count(model, context, x, y, wins, wins + losses)


@kernel
def _count(model: Model, context: int, x: int, y: int, wins: float, duels: float) -> int:
    """Add duels, of which x won `wins`, to their site, and return it."""
    first, second = min(x, y), max(x, y)
    keys, site = model.keys, model.newest[context]
    while site != NO_SITE and (keys[site, FIRST] != first or keys[site, SECOND] != second):
        site = keys[site, NEXT]
    if site == NO_SITE:
        if model.sizes[SITES] + 1 == len(keys):
            return NO_SITE  # only a caller that plays past the horizon can fill the table
        site = model.sizes[SITES] = model.sizes[SITES] + 1
        keys[site, FIRST], keys[site, SECOND], keys[site, CONTEXT] = first, second, context
        keys[site, NEXT], model.newest[context] = model.newest[context], site
    model.duels[site] += duels
    model.tallies[site, WINS] += wins if x < y else duels - wins
    model.by_arm[context, first, DUELS] += duels
    model.by_arm[context, second, DUELS] += duels
    model.by_pair[first, second, DUELS] += duels
    return int(site)


@kernel
def update_site(model: Model, standard: Floats, site: int) -> None:
    """One step of expectation propagation: cavity, moment matching, and new messages."""
    keys, parts, messages = model.keys, model.parts, model.messages
    first, second, context = keys[site, FIRST], keys[site, SECOND], keys[site, CONTEXT]
    set_context(model, standard, context)
    # Each part's mean and variance as all other sites have them: its cavity.
    for part in range(2):
        arm = keys[site, part]
        parts[part, 2], parts[part, 3] = polynomial(model, arm)
        mean, variance, _ = strength(model, context, arm, parts[part, 2], parts[part, 3])
        inflation = 1 / max(1 - variance * messages[site, part, PRECISION], 1e-9)
        parts[part, 0] = (mean - variance * messages[site, part, SHIFT]) * inflation
        parts[part, 1] = variance * inflation
    others = model.by_pair[first, second, PRECISION] - messages[site, PAIR, PRECISION]
    parts[PAIR, 1] = model.variances[PAIR] / (1 + model.variances[PAIR] * others)
    others = model.by_pair[first, second, SHIFT] - messages[site, PAIR, SHIFT]
    parts[PAIR, 0] = parts[PAIR, 1] * others
    parts[SITE, 0], parts[SITE, 1] = 0.0, model.variances[SITE]
    mean = parts[FIRST, 0] - parts[SECOND, 0] + parts[PAIR, 0]
    variance = parts[FIRST, 1] + parts[SECOND, 1] + parts[PAIR, 1] + parts[SITE, 1]
    precision, slope = _likelihood(model, site, mean, variance)
    for part in range(4):
        damping = 1 / (1 + precision * (variance - parts[part, 1]))
        new_precision = precision * damping
        new_shift = (-slope if part == SECOND else slope) * damping + new_precision * parts[part, 0]
        more_precision = new_precision - messages[site, part, PRECISION]
        more_shift = new_shift - messages[site, part, SHIFT]
        messages[site, part, PRECISION], messages[site, part, SHIFT] = new_precision, new_shift
        if part == PAIR:
            model.by_pair[first, second, PRECISION] += more_precision
            model.by_pair[first, second, SHIFT] += more_shift
        elif part != SITE:
            _update_strength(model, context, keys[site, part], part, more_precision, more_shift)


@kernel
def _likelihood(model: Model, site: int, mean: float, variance: float) -> tuple[float, float]:
    """A Gaussian approximation of the site's likelihood: its precision, and slope at `mean`.

    It has the log likelihood's slope and curvature, averaged over the logit's posterior.
    """
    duels, tallies = model.duels[site], model.tallies
    logit, logit_variance = tallies[site, LOGIT], tallies[site, LOGIT_VARIANCE]
    steps = 1
    if logit_variance == 0:  # a new site
        logit, logit_variance, steps = mean, variance, FIRST_STEPS
    precision = slope = 0.0
    for _ in range(steps):
        chance, probit_scale = win_chance(logit, logit_variance)
        precision = duels * probit_scale * chance * (1 - chance)
        slope = tallies[site, WINS] - duels * chance + precision * (logit - mean)
        logit_variance = variance / (1 + variance * precision)
        logit += min(max(mean + logit_variance * slope - logit, -LONGEST_STEP), LONGEST_STEP)
    tallies[site, LOGIT], tallies[site, LOGIT_VARIANCE] = logit, logit_variance
    return precision, slope


@kernel
def _update_strength(
    model: Model, context: int, arm: int, part: int, precision: float, shift: float
) -> None:
    """Add a message to f_ci, and pass it to w with d_ci integrated out."""
    old_precision, old_shift = message_to_weights(model, context, arm)
    model.by_arm[context, arm, PRECISION] += precision
    model.by_arm[context, arm, SHIFT] += shift
    precision, shift = message_to_weights(model, context, arm)
    mean, variance = model.parts[part, 2], model.parts[part, 3]
    kalman_update(model, arm, mean, variance, precision - old_precision, shift - old_shift)


@kernel
def message_to_weights(model: Model, context: int, arm: int) -> tuple[float, float]:
    """The sum of the messages to a strength, with the context's own part integrated out."""
    precision, shift = model.by_arm[context, arm, PRECISION], model.by_arm[context, arm, SHIFT]
    kept = 1 / (1 + model.variances[OWN] * precision)
    return kept * precision, kept * shift


@kernel
def kalman_update(
    model: Model, arm: int, mean: float, variance: float, precision: float, shift: float
) -> None:
    """A Kalman step on w, for a message to the polynomial that has this mean and variance."""
    damping = 1 / (1 + precision * variance)
    step, shrink = (shift - precision * mean) * damping, precision * damping
    count = model.sizes[TERMS]
    for term in range(count):
        gain = model.gains[arm, term]
        model.weights[arm, term] += step * gain
        for other in range(count):
            model.covariance[arm, term, other] -= shrink * (gain * model.gains[arm, other])
