/* The callbacks of TdMethodClass for a stream. An edit takes back what its row has sent, and marks the row. */
#pragma once

#include "inference/mixed/mixed.h"

void td_mixed_editing(TdMethod *method, TdEdit edit, gint64 row);
void td_mixed_edited(TdMethod *method, TdEdit edit, gint64 row);
bool td_mixed_fold(TdMethod *method, gint64 *row, GError **error);
void td_mixed_save(TdMethod *method, GArray *numbers);
bool td_mixed_restore(TdMethod *method, gint64 folded, const double *numbers, size_t count);
