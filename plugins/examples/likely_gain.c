/* An acquisition: the log of the probability that a point beats the best so far by a margin.
 *
 *   acquisition likely_gain(margin = 0.1)
 *
 * It reads only the mean and the variance, which the host gives for sampled objectives too. */
#include <math.h>
#include <tidings/numerics/normal.h>
#include <tidings/plugin.h>

static const TdOption options[] = {{"margin", TD_OPTION_NONNEGATIVE, 0, NULL, "0", "The least gain that counts"}, {0}};

static void score(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores) {
  for (size_t point = 0; point < beliefs->count; point++) {
    double variance = beliefs->variance[point] + beliefs->resolution * beliefs->resolution;
    double lead = (beliefs->mean[point] - beliefs->best - settings->items[0].values[0]) / sqrt(variance);
    double slope;
    scores->score[point] = td_normal_log_cdf(lead, &slope);
    if (scores->by_mean)
      scores->by_mean[point] = slope / sqrt(variance);
    if (scores->by_variance)
      scores->by_variance[point] = -slope * lead / (2 * variance);
    for (size_t sample = 0; scores->by_samples && sample < beliefs->sample_count; sample++)
      scores->by_samples[point * beliefs->sample_count + sample] = 0;
  }
}

static const TdAcquisitionType type = {
    .descriptor = {sizeof(TdAcquisitionType), TD_KIND_ACQUISITION, "likely_gain", "The probability of improvement."},
    .options = options,
    .logarithmic = true,
    .score = score,
};

TD_PLUGIN(&type.descriptor);
