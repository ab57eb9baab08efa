/* What the nodes for stationary Gaussian processes share. Each steps Q independent processes of `order` states, and
 * state k of process q is element k * Q + q. Without a previous state it gives the stationary one, which is the step
 * over an endless gap. */
#pragma once

#include "nodes/builtin.h"

enum { PROCESS_PREVIOUS, PROCESS_STEP, PROCESS_LENGTH, PROCESS_VARIANCE, PROCESS_PERIOD };

#define PROCESS_PORTS                                                                                                  \
  {"previous", TD_PORT_OPTIONAL}, {"step", TD_PORT_OPTIONAL | TD_PORT_NAMED}, {"length", TD_PORT_NAMED}, {             \
    "variance", TD_PORT_OPTIONAL | TD_PORT_NAMED                                                                       \
  }

/* A scaled step whose exponential is 0. */
#define PROCESS_ENDLESS 800.0

bool td_process_bind(const TdNode *node, size_t order, TdBinding *binding, TdFault *fault);
bool td_process_check(const TdNode *node, const TdBinding *binding, const TdLinearBlock *block, TdFault *fault);

/* The lanes of an argument, or of its adjoint, for one process; `absent` where it was not given. */
static inline double *td_process_lanes(const TdBinding *binding, const TdLinearBlock *block, size_t port,
                                       size_t process, const double *absent) {
  return binding->given[port] ? block->arguments[port][binding->shapes[port].rank ? process : 0] : (double *)absent;
}

/* Lanes that stand for an absent variance, and for an absent step. */
extern const double td_process_ones[TD_LANES];
extern const double td_process_endless[TD_LANES];

/* 1 - exp(-x) (1 + x + ... + x^(k-1) / (k-1)!), given exp(-x). That difference cancels for small x, where the rest of
 * the series is summed instead; so it is exactly 0 at 0, and has full relative accuracy everywhere. */
static inline __attribute__((always_inline)) double td_process_tail(int k, double x, double decay) {
  double inverse_factorials[24] = {1};
#pragma GCC unroll 24
  for (int index = 1; index < 24; index++)
    inverse_factorials[index] = inverse_factorials[index - 1] / index;
  double head = 0;
  double power = 1;
#pragma GCC unroll 8
  for (int index = 0; index < k; index++) {
    head += power * inverse_factorials[index];
    power *= x;
  }
  double even = 0;
  double odd = 0;
#pragma GCC unroll 9
  for (int index = 16; index >= 0; index -= 2) {
    even = even * (x * x) + inverse_factorials[k + index];
    odd = odd * (x * x) + inverse_factorials[k + index + 1];
  }
  return x < 1 ? decay * power * (even + x * odd) : 1 - decay * head;
}
