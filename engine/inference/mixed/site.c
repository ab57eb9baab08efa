#include "inference/mixed/site.h"

#include "inference/mixed/energy.h"

TdOrigin td_factor_origin(const TdGraph *graph, const TdFactor *factor) {
  return td_origin_of(graph, factor->plate, factor->span, factor->outputs[0]);
}

TdTerm td_factor_gate(TdGraph *graph, const TdFactor *factor) {
  TdTerm present = factor->observed && !factor->outputs_used ? TD_ZERO : TD_ONE;
  for (size_t output = 0; present != TD_ONE && output < factor->count; output++)
    present = td_term_binary(graph->terms, TD_OP_ADD, present, td_term_present(graph, factor->observed[output]));
  return td_term_binary(graph->terms, TD_OP_DIVIDE, present, present);
}

typedef struct {
  TdMixed *mixed;
  gint64 shift;
} Reach;

/* An index that is used for anything but a row ties the site to its position, however far on that is. */
static bool note_reach(const TdTerms *terms, TdTerm term, bool *descend, void *user) {
  TdMixed *mixed = ((Reach *)user)->mixed;
  const TdTermInfo *info = td_term_info(terms, term);
  bool by_row = info->operation == TD_OP_LOAD
                    ? td_rows_holds(mixed->rows, info->array)
                    : info->operation == TD_OP_ELEMENT && td_graph_variable(mixed->graph, info->number)->by_row;
  gint64 shift;
  double row;
  *descend = !by_row;
  if (by_row && td_term_is_shifted_index(terms, info->operands[0], &shift))
    mixed->site_reach = MAX(mixed->site_reach, ((Reach *)user)->shift - shift);
  else if (by_row && td_term_is_constant(terms, info->operands[0], &row))
    mixed->fixed_rows = MAX(mixed->fixed_rows, (gint64)row);
  else if (by_row || info->operation == TD_OP_INDEX)
    mixed->fixed_rows = TD_ENDLESS;
  return true;
}

static void note_rows(TdSite *site) {
  TdMixed *mixed = site->mixed;
  TdPlate plate = site->origin.plate;
  g_autoptr(GArray) arguments = td_factor_arguments(&site->factor);
  g_array_unref(td_terms_walk(mixed->graph->terms, arguments->len, (TdTerm *)arguments->data, note_reach,
                              &(Reach){mixed, site->shift}));
  gint64 edge = (plate.last < TD_ENDLESS / 2 ? plate.last : plate.first - 1) + site->shift;
  mixed->fixed_rows = MAX(mixed->fixed_rows, edge);
}

void *td_site_new(TdMixed *mixed, const TdSiteClass *class, size_t size, const TdFactor *factor, size_t own,
                  TdEnergy *energy) {
  TdSite *site = g_malloc0(size);
  *site = (TdSite){class, mixed, *factor, td_factor_origin(mixed->graph, factor), .own = own, .energy = energy};
  bool attached = mixed->graph->live && td_origin_shift(mixed->graph, &site->origin, &site->shift);
  if (attached)
    note_rows(site);
  else
    site->shift = 1 - factor->plate.first;
  site->store = td_mixed_array(mixed, attached, (size_t)(factor->plate.last - factor->plate.first + 1),
                               1 + own + (energy ? energy->kept : 0));
  g_ptr_array_add(mixed->sites, site);
  return site;
}

void td_site_free(void *data) {
  TdSite *site = data;
  if (site->class->clear)
    site->class->clear(site);
  td_energy_free(site->energy);
  g_free(site);
}

TdTerm td_site_load(const TdSite *site, size_t number) {
  TdTerms *terms = site->mixed->graph->terms;
  TdTerm row = site->origin.plate.rolled ? td_term_index(terms, (double)site->shift)
                                         : td_term_constant(terms, (double)(site->origin.plate.first + site->shift));
  return td_term_load(terms, site->store, row, td_term_constant(terms, (double)number + 1));
}

bool td_site_run(TdSite *site, TdSiteStep step, TdSweep *sweep, GError **error) {
  TdIndices indices = step ? td_mixed_indices(site->mixed, &site->origin, sweep->range) : (TdIndices){1, 0};
  for (gint64 first = indices.first; first <= indices.last; first += TD_LANES)
    if (!step(site, first, td_indices_lanes(indices, first), sweep, error))
      return false;
  return true;
}

void td_site_retract(TdSite *site, TdRange range) {
  TdIndices indices = td_mixed_indices(site->mixed, &site->origin, range);
  for (gint64 index = indices.first; index <= indices.last; index++) {
    td_site_set_share(site, index, 0);
    if (site->energy)
      td_energy_withdraw(site->energy, site, index);
  }
}

bool td_site_fail(const TdSite *site, gint64 index, bool impossible, GError **error) {
  if (impossible)
    return td_potential_fail_impossible(&(TdPotential){.origin = site->origin}, index, error);
  g_autoptr(GArray) arguments = td_factor_arguments(&site->factor);
  return td_graph_fail_not_finite(site->mixed->graph, site->origin.span, arguments->len, (TdTerm *)arguments->data,
                                  index, error);
}
