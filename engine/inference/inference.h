/* What stands behind the public calls on an inference. */
#pragma once

#include "inference/method.h"

#include <tidings/live.h>

/* The posteriors of all the shown variables, for some rows. */
typedef struct {
  TdAnswer *answers;
  size_t *sizes; /* The elements that each has room for. */
} TdAnswers;

struct TdInference {
  TdGraph *graph;
  TdRows *rows;
  TdMethod *method;
  size_t folded;

  TdAnswers whole;
  enum { TD_WHOLE_EMPTY, TD_WHOLE_STALE, TD_WHOLE_FRESH } whole_state;
  TdAnswers single;
  gint64 single_row; /* The row that `single` holds, or -1. */
  bool single_statics;
  double *gradient;
  bool gradient_fresh;
};

/* Forgets every result. `moved` says that rows have changed places. */
void td_inference_forget(TdInference *inference, bool moved);

void td_answers_clear(TdAnswers *answers, size_t count);

/* Checks that the inference is live, and that it still holds the row at `position`, unless that is NULL. */
bool td_inference_check_position(const TdInference *inference, const size_t *position, GError **error);
