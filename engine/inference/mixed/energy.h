/* A site's expected log density U, as a function of the beliefs' expected statistics.
 *
 * U is linear in each belief's statistics, and its slopes along them are the message to that belief. So one reverse
 * pass gives every message. The site's share of the evidence is U less message · expectation for each belief: adding
 * the beliefs' log partitions then gives the variational bound. */
#pragma once

#include "inference/mixed/beliefs.h"
#include "inference/mixed/site.h"

typedef struct {
  TdReference reference;
  bool own; /* The belief about the factor's output. */
  TdRegister row;
  TdRegister column;
  TdRegister *statistics;
  size_t kept; /* Where a stream's site keeps the belief's row and column, and the message. */
} TdRecipient;

struct TdEnergy {
  TdMixed *mixed;
  size_t count;
  TdRegister *values; /* U, for each assignment of the categorical variables. */
  TdRegister *extras; /* Further terms that the caller fills. */
  size_t recipient_count;
  TdRecipient *recipients;
  size_t kept; /* Numbers for each index. */
  TdProgram *places;
  TdProgram *program;
  double *message;
};

/* `references` is of TdReference, and may repeat. */
TdEnergy *td_energy_new(TdMixed *mixed, const TdFactor *factor, size_t count, const TdTerm *values,
                        const GArray *references, size_t extra_count, const TdTerm *extras);
void td_energy_free(TdEnergy *energy);
bool td_energy_prepare(TdEnergy *energy, GError **error);

/* Computes the values, from the beliefs as they are. */
bool td_energy_run(TdEnergy *energy, gint64 first, size_t lanes, GError **error);

/* The slopes of their sum, weighted as in a TdWeightVisitor; or of the only one, if `weights` is NULL. */
void td_energy_reverse(TdEnergy *energy, size_t lanes, const double *weights);

/* Sends those slopes, in place of any that a stream's site sent before, and sets the shares of the evidence.
 * `shares` are what they would be without the messages. If it is NULL, only the output's belief is sent to. */
bool td_energy_send(TdEnergy *energy, TdSite *site, gint64 first, size_t lanes, const double *shares, GError **error);
void td_energy_withdraw(TdEnergy *energy, const TdSite *site, gint64 index);

/* As in TdSiteClass, for a site whose only program is its energy. */
void td_energy_begin_reverse(TdSite *site);
void td_energy_end_reverse(TdSite *site, double *gradient);
