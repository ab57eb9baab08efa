/* Options of surrogates and acquisitions, as in `gp(kernel = matern52, length = [4, 0.8])`.
 * A plugin declares them; the host checks what the user wrote, and hands over the settings. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* What an option takes besides its words. */
typedef enum {
  TD_OPTION_WORD,        /* Nothing else. */
  TD_OPTION_NUMBER,      /* Finite. */
  TD_OPTION_POSITIVE,    /* Above 0. */
  TD_OPTION_NONNEGATIVE, /* 0 or more. */
  TD_OPTION_COUNT,       /* A whole number from 0 to 1e9. */
  TD_OPTION_TEXT,        /* Any name or quoted text. */
} TdOptionType;

/* A list of options ends with one that has no name. */
typedef struct {
  const char *name;
  TdOptionType type;
  size_t most_rank;    /* Numbers may be a vector (1) or a matrix (2). The plugin checks their sizes. */
  const char *words;   /* Such as "auto|none|learned", or NULL. */
  const char *initial; /* The default: a word or a number. NULL: the option is then not set. */
  const char *help;
} TdOption;

/* One option's value: a word, numbers, or neither if it is not set. */
typedef struct {
  const char *name;
  const char *word;
  size_t choice; /* The word's place among the option's words, from 0. */
  const double *values;
  TdShape shape;
} TdSetting;

/* items[k] belongs to the k-th declared option. Any undeclared ones follow, always as numbers.
 * Settings last as long as what is made from them. */
typedef struct {
  size_t count;
  const TdSetting *items;
  const char *folder; /* What a relative path in a setting starts from. */
} TdSettings;
