/* A ledger's copy on disk, in SQLite, which several processes may share. doc/studies.md gives the format. */
#pragma once

#include "study/ledger.h"

typedef struct TdStore TdStore;

/* Touches no file yet. */
TdStore *td_store_new(const char *path, TdLedger *ledger);
void td_store_free(TdStore *store);
const char *td_store_path(const TdStore *store);

/* Brings the ledger up to date. */
bool td_store_read(TdStore *store, GError **error);

/* Waits for other writers, keeps them out, and brings the ledger up to date. Then commit or abandon. */
bool td_store_begin(TdStore *store, GError **error);
/* Writes the ledger's changes durably. A failure abandons them. */
bool td_store_commit(TdStore *store, GError **error);
void td_store_abandon(TdStore *store);

/* Between begin and commit: what the search carries from one ask to the next. `*memory` is NULL if there is none. */
bool td_store_load_memory(TdStore *store, char **memory, GError **error);
bool td_store_save_memory(TdStore *store, const char *memory, GError **error);
