/* The acquisitions logei, ucb, variance, thompson and random. */
#include <math.h>
#include <tidings/numerics.h>
#include <tidings/plugin.h>

/* An sd is at least this part of the resolution, so that scores and their derivatives stay finite. */
#define LEAST_SD 1e-6
#define LARGEST_Z 1e100

/* A score of the objective's mean and sd, with its derivatives in them. */
typedef struct {
  double score, by_mean, by_sd;
} Rating;

typedef Rating (*Rule)(const TdSettings *settings, const TdBeliefs *beliefs, double mean, double sd);

static void moments(const TdBeliefs *beliefs, size_t point, double *mean, double *variance) {
  size_t count = beliefs->sample_count;
  *mean = count ? 0 : beliefs->mean[point];
  *variance = count ? 0 : beliefs->variance[point];
  for (size_t sample = point * count; sample < (point + 1) * count; sample++)
    *mean += beliefs->samples[sample] / count;
  for (size_t sample = point * count; sample < (point + 1) * count; sample++)
    *variance += (beliefs->samples[sample] - *mean) * (beliefs->samples[sample] - *mean) / count;
}

/* Applies a rule to a Gaussian, or to the moments of the samples. */
static void score_moments(Rule rule, const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  size_t count = beliefs->sample_count;
  double least = LEAST_SD * beliefs->resolution;
  for (size_t point = 0; point < beliefs->count; point++) {
    double mean = 0;
    double variance = 0;
    moments(beliefs, point, &mean, &variance);
    double sd = variance > least * least ? sqrt(variance) : least;
    Rating rating = rule(settings, beliefs, mean, sd);
    double by_variance = sd > least ? rating.by_sd / (2 * sd) : 0;
    scores->score[point] = rating.score;
    if (!count && scores->by_mean)
      scores->by_mean[point] = rating.by_mean;
    if (!count && scores->by_variance)
      scores->by_variance[point] = by_variance;
    for (size_t sample = point * count; scores->by_samples && sample < (point + 1) * count; sample++)
      scores->by_samples[sample] = (rating.by_mean + 2 * by_variance * (beliefs->samples[sample] - mean)) / count;
  }
}

/* log E max(f - best, 0) = log sd + log(φ(z) + z Φ(z)), for z = (mean - best) / sd (Ament and others, 2023). */
static Rating rate_improvement(const TdSettings *settings, const TdBeliefs *beliefs, double mean, double sd) {
  (void)settings;
  double z = fmin(fmax((mean - beliefs->best) / sd, -LARGEST_Z), LARGEST_Z);
  double slope = 0;
  double score = log(sd) + td_normal_log_improvement(z, &slope);
  return (Rating){score, slope / sd, (1 - z * slope) / sd};
}

/* max(u, 0) is smoothed to (u + √(u² + 1)) / 2, with u in units of the resolution. Its tail falls only as 1 / |u|, so
 * there is a slope to follow even where no sample improves. */
static double score_sampled_improvement(const TdBeliefs *beliefs, const double *samples, double *by_samples) {
  double per_resolution = 1 / beliefs->resolution;
  double total = 0;
  for (size_t sample = 0; sample < beliefs->sample_count; sample++) {
    double u = (samples[sample] - beliefs->best) * per_resolution;
    u = u > LARGEST_Z ? LARGEST_Z : u < -LARGEST_Z ? -LARGEST_Z : u;
    double root = sqrt(u * u + 1);
    double gain = u > 0 ? root + u : 1 / (root - u);
    total += gain;
    if (by_samples)
      by_samples[sample] = gain / root;
  }
  double scale = per_resolution / total;
  for (size_t sample = 0; by_samples && sample < beliefs->sample_count; sample++)
    by_samples[sample] *= scale;
  return log(total / (2 * beliefs->sample_count)) + log(beliefs->resolution);
}

static void score_logei(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  if (!beliefs->sample_count) {
    score_moments(rate_improvement, settings, beliefs, scores);
    return;
  }
  for (size_t point = 0; point < beliefs->count; point++) {
    size_t first = point * beliefs->sample_count;
    scores->score[point] = score_sampled_improvement(beliefs, beliefs->samples + first,
                                                     scores->by_samples ? scores->by_samples + first : NULL);
  }
}

static const TdAcquisitionType logei = {
    .descriptor = {sizeof logei, TD_KIND_ACQUISITION, "logei", "The log of the expected improvement on the best"},
    .logarithmic = true,
    .score = score_logei,
};

enum { UCB_BETA, UCB_COVARIANCE };

static const TdOption ucb_options[] = {
    [UCB_BETA] = {"beta", TD_OPTION_NONNEGATIVE, .initial = "2", .help = "How many sd are added to the mean"},
    [UCB_COVARIANCE] = {"covariance", .words = "full|diagonal", .initial = "full",
                        .help = "Whether the outputs' correlations count towards the objective's sd"},
    {0}};

static Rating rate_bound(const TdSettings *settings, const TdBeliefs *beliefs, double mean, double sd) {
  (void)beliefs;
  double beta = settings->items[UCB_BETA].values[0];
  return (Rating){mean + beta * sd, 1, beta};
}

static void score_ucb(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  score_moments(rate_bound, settings, beliefs, scores);
}

static TdBeliefKind ucb_needs(const TdSettings *settings) {
  return settings->items[UCB_COVARIANCE].choice ? TD_BELIEF_DIAGONAL : TD_BELIEF_FULL;
}

static const TdAcquisitionType ucb = {
    .descriptor = {sizeof ucb, TD_KIND_ACQUISITION, "ucb", "The upper confidence bound: mean + beta * sd"},
    .options = ucb_options,
    .needs = ucb_needs,
    .score = score_ucb,
};

static Rating rate_spread(const TdSettings *settings, const TdBeliefs *beliefs, double mean, double sd) {
  (void)settings, (void)beliefs, (void)mean;
  return (Rating){2 * log(sd), 0, 2 / sd};
}

static void score_variance(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  score_moments(rate_spread, settings, beliefs, scores);
}

static const TdAcquisitionType variance = {
    .descriptor = {sizeof variance, TD_KIND_ACQUISITION, "variance", "Explores where the objective is least known"},
    .logarithmic = true,
    .score = score_variance,
};

static TdBeliefKind thompson_needs(const TdSettings *settings) {
  (void)settings;
  return TD_BELIEF_DRAW;
}

static Rating rate_draw(const TdSettings *settings, const TdBeliefs *beliefs, double mean, double sd) {
  (void)settings, (void)beliefs, (void)sd;
  return (Rating){mean, 1, 0};
}

static void score_thompson(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  score_moments(rate_draw, settings, beliefs, scores);
}

static const TdAcquisitionType thompson = {
    .descriptor = {sizeof thompson, TD_KIND_ACQUISITION, "thompson", "The best point of one joint posterior draw"},
    .needs = thompson_needs,
    .score = score_thompson,
};

static TdBeliefKind random_needs(const TdSettings *settings) {
  (void)settings;
  return TD_BELIEF_NONE;
}

/* Gumbel noise: the best of it plus the log of a chance is a draw in proportion to that chance. */
static void score_random(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  (void)settings;
  TdRandom random = td_random_stream(beliefs->seed, 0, "random acquisition");
  for (size_t point = 0; point < beliefs->count; point++)
    scores->score[point] = -log(-log(td_random_uniform(&random)));
}

static const TdAcquisitionType random_search = {
    .descriptor = {sizeof random_search, TD_KIND_ACQUISITION, "random", "Random search, as a baseline"},
    .logarithmic = true,
    .needs = random_needs,
    .score = score_random,
};

TD_PLUGIN(&logei.descriptor, &ucb.descriptor, &variance.descriptor, &thompson.descriptor, &random_search.descriptor);
