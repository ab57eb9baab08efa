/* What the checks of each kind of descriptor share. */
#pragma once

#include <tidings/catalog.h>
#include <tidings/numerics/random.h>
#include <tidings/plugin.h>

/* The step of central differences, relative to the value. It stays within the slack that sums of probabilities have. */
#define TD_CHECK_STEP 5e-7

typedef struct {
  TdHost *host;
  const TdDescriptor *descriptor;
  TdRandom random;
  GPtrArray *subjects; /* What has been compared, each once. */
  GError **error;
} TdCheck;

/* Sets an error that names the plugin, and returns false. */
bool td_check_fail(TdCheck *check, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes what has been checked, such as "derivatives". The text must last. */
void td_check_note(TdCheck *check, const char *subject);

/* Fails unless a number agrees with the numerical answer. The format says which number it is. */
bool td_check_within(TdCheck *check, double tolerance, const char *subject, double got, double wanted,
                     const char *format, ...) G_GNUC_PRINTF(6, 7);
#define td_check_agree(check, ...) td_check_within(check, 1e-5, __VA_ARGS__)

bool td_check_node(TdCheck *check, const TdNode *node);
bool td_check_surrogate(TdCheck *check, const TdSurrogateType *type);
bool td_check_acquisition(TdCheck *check);
