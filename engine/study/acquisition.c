#include "study/spec.h"

struct TdAcquisition {
  TdSpec *spec;
};

TdAcquisition *td_acquisition_from_spec(TdSpec *spec) {
  TdAcquisition *acquisition = g_new(TdAcquisition, 1);
  acquisition->spec = td_spec_ref(spec);
  return acquisition;
}

TdAcquisition *td_acquisition_new(TdHost *host, const char *spec, GError **error) {
  g_autoptr(TdSpec) parsed = td_spec_parse(host, TD_KIND_ACQUISITION, spec, error);
  return parsed ? td_acquisition_from_spec(parsed) : NULL;
}

void td_acquisition_free(TdAcquisition *acquisition) {
  if (acquisition)
    td_spec_unref(acquisition->spec);
  g_free(acquisition);
}

const TdAcquisitionType *td_acquisition_type(const TdAcquisition *acquisition) {
  return (const TdAcquisitionType *)td_spec_descriptor(acquisition->spec);
}

TdBeliefKind td_acquisition_needs(const TdAcquisition *acquisition) {
  const TdAcquisitionType *type = td_acquisition_type(acquisition);
  return type->needs ? type->needs(td_spec_settings(acquisition->spec)) : TD_BELIEF_FULL;
}

void td_acquisition_score(const TdAcquisition *acquisition, const TdBeliefs *beliefs, const TdScores *scores) {
  td_acquisition_type(acquisition)->score(td_spec_settings(acquisition->spec), beliefs, scores);
}
