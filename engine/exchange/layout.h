/* The inside of a layout. */
#pragma once

#include <tidings/dataset.h>

/* One data variable. */
typedef struct {
  const TdDataDeclaration *declaration;
  char *bind;      /* What follows the `=`, or NULL. */
  GArray *columns; /* size_t, once resolved. */
} TdFeed;

struct TdLayout {
  TdModel *model;
  size_t count;
  TdFeed *feeds;
  GPtrArray *expected;
  TdColumns *columns;
};

/* The feed of the data variable with that name, or NULL. */
TdFeed *td_layout_feed(const TdLayout *layout, const char *name);

/* The names in a bind, which is a CSV row. */
char **td_feed_split(const TdFeed *feed);
