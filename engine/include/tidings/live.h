/* Changing the rows of an inference that was set up with td_setup_live.
 *
 * A row is the cells of every data variable side by side, in the order of their declarations, NaN where missing.
 * Positions count from 0, in sorted order, and include folded rows. An edit only marks messages stale; reading
 * recomputes those that it needs, and stops where they no longer change. A row that the model cannot use (a negative
 * variance, say) makes the next read fail; removing or replacing it restores the answers. */
#pragma once

#include <tidings/inference.h>

TD_API size_t td_inference_row_width(const TdInference *inference);

/* Adds a row at its sorted place, after any equal ones, or at the end if no data are sorted.
 * Fails, with nothing changed, if that place is among the folded rows. */
TD_API bool td_inference_insert(TdInference *inference, const double *row, size_t *position, GError **error);

/* Changes a row's cells; NaN retracts an observation. The sorted cell must keep the row in its place. */
TD_API bool td_inference_replace(TdInference *inference, size_t position, const double *row, GError **error);

TD_API bool td_inference_remove(TdInference *inference, size_t position, GError **error);

/* Copies a row that has not been folded. */
TD_API void td_inference_row(const TdInference *inference, size_t position, double *row);

/* The posterior of a shown variable given all the rows: at one row, without the row's index, if it is `by_row`, and
 * otherwise whole. The arrays hold until the next read or edit. */
TD_API bool td_inference_posterior_at(TdInference *inference, const char *name, size_t position, TdPosterior *posterior,
                                      GError **error);

/* Lets the rows before `position` be folded into one message, which frees their memory and loses nothing that later
 * rows need. Rows go in blocks, so a few may stay; td_inference_folded tells how many have gone. */
TD_API bool td_inference_fold(TdInference *inference, size_t position, GError **error);
TD_API size_t td_inference_folded(const TdInference *inference);

/* False where a row is itself a step of the model, so that even one without outputs changes the other answers. True
 * where every step depends on the gap in the sorted variable; such a row then changes nothing, provided that two steps
 * make the same process as one across both gaps, as those of the built-in nodes do. */
TD_API bool td_inference_blank_rows_are_free(const TdInference *inference);

/* The rows and the folded message, in a versioned format. */
TD_API GBytes *td_inference_save(TdInference *inference, GError **error);
/* Restores into an inference that has no rows. Refuses the state of another model, or of other settings. */
TD_API bool td_inference_restore(TdInference *inference, GBytes *state, GError **error);
