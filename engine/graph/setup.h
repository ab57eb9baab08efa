/* What a setup holds. */
#pragma once

#include "graph/model.h"

/* What has been given for one name: cells for data; an expression or numbers for a constant or a parameter. */
typedef struct {
  GBytes *values;
  TdShape shape;
  TdParser *parser;
  const TdSyntax *expression;
} TdGiven;

struct TdSetup {
  TdModel *model;
  TdGiven *given;       /* For each of the model's names. */
  GArray *shown;        /* TdShown */
  size_t *shown_places; /* For each name, its place in `shown` from 1, or 0. */
  TdCellNamer namer;
  void *namer_user;
  bool live;
  bool signals;
};
