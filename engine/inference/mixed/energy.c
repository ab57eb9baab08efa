#include "inference/mixed/energy.h"

#include "inference/rules/call.h"
#include <math.h>

#define EACH_RECIPIENT(each)                                                                                           \
  for (TdRecipient * (each) = energy->recipients; (each) < energy->recipients + energy->recipient_count; (each)++)

enum { KEPT_ROW, KEPT_COLUMN, KEPT_MESSAGE };

static void add_recipient(TdEnergy *energy, const TdFactor *factor, const TdReference *reference) {
  EACH_RECIPIENT(each) {
    if (each->reference.beliefs == reference->beliefs && each->reference.row == reference->row &&
        each->reference.column == reference->column)
      return;
  }
  bool own = reference->beliefs == energy->mixed->variables[factor->variable].beliefs;
  energy->recipients[energy->recipient_count++] =
      (TdRecipient){.reference = *reference, .own = own, .kept = energy->kept};
  energy->kept += energy->mixed->graph->live ? KEPT_MESSAGE + reference->beliefs->size : 0;
}

TdEnergy *td_energy_new(TdMixed *mixed, const TdFactor *factor, size_t count, const TdTerm *values,
                        const GArray *references, size_t extra_count, const TdTerm *extras) {
  TdTerms *terms = mixed->graph->terms;
  TdEnergy *energy = g_new0(TdEnergy, 1);
  *energy = (TdEnergy){.mixed = mixed, .count = count, .recipients = g_new0(TdRecipient, references->len + 1)};
  for (size_t index = 0; index < references->len; index++)
    add_recipient(energy, factor, &g_array_index(references, TdReference, index));
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GArray) filled = g_array_append_vals(g_array_new(false, false, sizeof(TdTerm)), extras, extra_count);
  EACH_RECIPIENT(each) {
    g_array_append_vals(places, (TdTerm[]){each->reference.row, each->reference.column}, 2);
    g_array_append_vals(filled, td_reference_loads(terms, &each->reference, TD_BELIEF_EXPECTED),
                        each->reference.beliefs->size);
  }
  energy->places = td_program_new(terms, places->len, (TdTerm *)places->data, 0, NULL);
  energy->program = td_program_new(terms, count, values, filled->len, (TdTerm *)filled->data);
  energy->message = g_new(double, filled->len + 1);
  energy->values = g_new(TdRegister, count + filled->len);
  for (size_t index = 0; index < count + filled->len; index++)
    energy->values[index] = td_program_register(
        energy->program, index < count ? values[index] : g_array_index(filled, TdTerm, index - count));
  energy->extras = energy->values + count;
  TdRegister *next = energy->extras + extra_count;
  EACH_RECIPIENT(each) {
    each->row = td_program_register(energy->places, each->reference.row);
    each->column = td_program_register(energy->places, each->reference.column);
    each->statistics = next;
    next += each->reference.beliefs->size;
  }
  return energy;
}

void td_energy_free(TdEnergy *energy) {
  if (!energy)
    return;
  td_program_free(energy->places);
  td_program_free(energy->program);
  g_free(energy->recipients);
  g_free(energy->values);
  g_free(energy->message);
  g_free(energy);
}

bool td_energy_prepare(TdEnergy *energy, GError **error) {
  return td_program_prepare(energy->places, td_mixed_inputs(energy->mixed), error) &&
         td_program_prepare(energy->program, td_mixed_inputs(energy->mixed), error);
}

/* NULL where an index is missing or out of range. */
static double *belief_at(const TdBeliefs *beliefs, double row, double column) {
  const TdArray *array = beliefs->array;
  bool held = row > (double)array->dropped && row <= (double)array->rows && column >= 0 &&
              column + (double)beliefs->stride <= (double)array->width;
  return held ? td_array_row(array, (size_t)row) + (size_t)column : NULL;
}

static double *belief_of(const TdRecipient *recipient, size_t lane) {
  return belief_at(recipient->reference.beliefs, td_register_get(&recipient->row, lane),
                   td_register_get(&recipient->column, lane));
}

static bool is_shared(const TdRecipient *recipient) {
  return !recipient->row.mask && !recipient->column.mask;
}

bool td_energy_run(TdEnergy *energy, gint64 first, size_t lanes, GError **error) {
  if (!td_program_run(energy->places, first, lanes, error))
    return false;
  EACH_RECIPIENT(each) {
    const TdBeliefs *beliefs = each->reference.beliefs;
    size_t run = is_shared(each) ? lanes : 1;
    for (size_t start = 0; start < lanes; start += run) {
      double *belief = belief_of(each, start);
      for (size_t statistic = 0; statistic < beliefs->size; statistic++) {
        double expected = belief ? td_belief_part(beliefs, belief, TD_BELIEF_EXPECTED)[statistic] : NAN;
        for (size_t lane = start; lane < start + run; lane++)
          each->statistics[statistic].values[lane] = expected;
      }
    }
  }
  return td_program_run(energy->program, first, lanes, error);
}

void td_energy_reverse(TdEnergy *energy, size_t lanes, const double *weights) {
  for (size_t value = 0; value < energy->count; value++)
    for (size_t lane = 0; energy->values[value].adjoints && lane < lanes; lane++)
      td_register_add_adjoint(&energy->values[value], lane, weights ? weights[value * TD_LANES + lane] : 1);
  td_program_reverse(energy->program, lanes);
}

/* An attached belief is in the site's own row, wherever that has moved to. */
static void withdraw(const TdRecipient *recipient, const TdSite *site, gint64 index) {
  const TdBeliefs *beliefs = recipient->reference.beliefs;
  double *kept = td_site_numbers(site, index) + site->own + recipient->kept;
  double row = beliefs->attached && kept[KEPT_ROW] > 0 ? (double)(index + site->shift) : kept[KEPT_ROW];
  double *belief = belief_at(beliefs, row, kept[KEPT_COLUMN]);
  if (belief)
    td_belief_receive(beliefs, belief, -1, kept + KEPT_MESSAGE);
  kept[KEPT_ROW] = 0;
}

void td_energy_withdraw(TdEnergy *energy, const TdSite *site, gint64 index) {
  EACH_RECIPIENT(each) {
    if (energy->kept)
      withdraw(each, site, index);
  }
}

/* Sends the sum of the messages in some lanes, which have one recipient. */
static void deliver(TdEnergy *energy, const TdRecipient *recipient, TdSite *site, gint64 first, size_t start,
                    size_t end) {
  const TdBeliefs *beliefs = recipient->reference.beliefs;
  double *belief = belief_of(recipient, start);
  double *message = energy->message;
  if (energy->kept) {
    double *kept = td_site_numbers(site, first + (gint64)start) + site->own + recipient->kept;
    withdraw(recipient, site, first + (gint64)start);
    kept[KEPT_ROW] = belief ? td_register_get(&recipient->row, start) : 0;
    kept[KEPT_COLUMN] = td_register_get(&recipient->column, start);
    message = kept + KEPT_MESSAGE;
  }
  for (size_t statistic = 0; statistic < beliefs->size; statistic++) {
    double total = 0;
    for (size_t lane = start; lane < end; lane++)
      total += recipient->statistics[statistic].adjoints[lane];
    message[statistic] = total;
  }
  if (belief)
    td_belief_receive(beliefs, belief, 1, message);
}

bool td_energy_send(TdEnergy *energy, TdSite *site, gint64 first, size_t lanes, const double *shares, GError **error) {
  double products[TD_LANES];
  memset(products, 0, lanes * sizeof(double));
  EACH_RECIPIENT(each) {
    for (size_t statistic = 0; statistic < each->reference.beliefs->size; statistic++) {
      const TdRegister *both = &each->statistics[statistic];
      for (size_t lane = 0; lane < lanes; lane++)
        products[lane] += both->adjoints[lane] == 0 ? 0 : both->adjoints[lane] * both->values[lane];
    }
  }
  for (size_t lane = 0; lane < lanes; lane++) {
    if (shares && !isfinite(shares[lane]))
      return td_site_fail(site, first + (gint64)lane, shares[lane] == -INFINITY, error);
    if (!isfinite(products[lane]))
      return td_factor_fail_plugin(&site->factor, "returned a message that is NaN or infinite", error);
  }
  EACH_RECIPIENT(each) {
    size_t run = is_shared(each) && !energy->kept ? lanes : 1;
    for (size_t start = 0; (shares || each->own) && start < lanes; start += run)
      deliver(energy, each, site, first, start, start + run);
  }
  for (size_t lane = 0; shares && lane < lanes; lane++)
    td_site_set_share(site, first + (gint64)lane, shares[lane] - products[lane]);
  return true;
}

void td_energy_begin_reverse(TdSite *site) {
  td_program_begin_reverse(site->energy->program);
}

void td_energy_end_reverse(TdSite *site, double *gradient) {
  td_program_end_reverse(site->energy->program, gradient);
}
