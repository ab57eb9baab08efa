/* The Gaussian messages that cross between two rows, each in a fast form and in a root form that loses no precision.
 *
 *              vector        matrix                       variances
 *  forward     mean          covariance
 *   as roots   mean          generators, one a row        of their sources: 0, finite, or infinite for a flat one
 *  backward    dual mean     dual precision                              (both relative to the forward message)
 *   as roots   right sides   coefficients, one a row      of those rows: infinite where there is none
 *
 * With forward moments (m, P) and duals (u, W), the posterior is (m + P u, P - P W P). */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { TD_FORM_UNSET, TD_FORM_FAST, TD_FORM_ROOTS } TdMessageForm;

typedef struct {
  guint32 size;
  guint32 form; /* TdMessageForm */
  double vector[];
} TdMessage;

static inline double *td_message_matrix(const TdMessage *message) {
  return (double *)message->vector + message->size;
}

static inline double *td_message_variances(const TdMessage *message) {
  return (double *)message->vector + (size_t)message->size * (message->size + 1);
}

static inline size_t td_message_count(size_t size) {
  return size * (size + 2);
}

/* All 0, and unset. Free it with g_free. */
static inline TdMessage *td_message_new(size_t size) {
  TdMessage *message = g_malloc0(sizeof(TdMessage) + td_message_count(size) * sizeof(double));
  message->size = size;
  return message;
}

static inline void td_message_copy(const TdMessage *from, TdMessage *to) {
  memcpy(to->vector, from->vector, td_message_count(from->size) * sizeof(double));
  to->form = from->form;
}

static inline void td_message_exchange(TdMessage **left, TdMessage **right) {
  TdMessage *held = *left;
  *left = *right;
  *right = held;
}

/* Whether two forward messages agree to 1e-13 standard deviations, or to rounding, in the slots that are carried. */
bool td_forward_messages_agree(const TdMessage *left, const TdMessage *right, const bool *carried);

/* Whether two backward messages do, beside this forward one. */
bool td_backward_messages_agree(const TdMessage *left, const TdMessage *right, const TdMessage *forward);
