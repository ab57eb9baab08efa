#include "study/store.h"

#include "study/json.h"

#include <errno.h>
#include <sqlite3.h>

#define FORMAT_VERSION 1
#define APPLICATION_ID 0x54646E67 /* "Tdng" */

/* Another process holds the lock for as long as its ask takes. */
enum { WAIT_MICROSECONDS = 1000, MOST_WAITS = 3600 * 1000 };

/* `revision` rises with every commit, so that a reader fetches only the rows that it has not seen. */
static const char schema[] =
    "CREATE TABLE trials (number INTEGER PRIMARY KEY, state TEXT NOT NULL, inputs TEXT NOT NULL, outputs TEXT NOT NULL,"
    " asked REAL, told REAL, reason TEXT, notes TEXT, key TEXT, runner TEXT, revision INTEGER NOT NULL);"
    "CREATE INDEX trials_by_revision ON trials (revision);"
    "CREATE TABLE search (id INTEGER PRIMARY KEY CHECK (id = 1), memory TEXT NOT NULL);"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION);

typedef enum { NUMBER, STATE, INPUTS, OUTPUTS, ASKED, TOLD, REASON, NOTES, KEY, RUNNER, REVISION } Column;
#define COLUMNS "number, state, inputs, outputs, asked, told, reason, notes, key, runner, revision"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct TdStore {
  char *path;
  TdLedger *ledger;
  sqlite3 *database;
  gint64 revision;
};

TdStore *td_store_new(const char *path, TdLedger *ledger) {
  TdStore *store = g_new0(TdStore, 1);
  store->path = g_strdup(path);
  store->ledger = ledger;
  return store;
}

void td_store_free(TdStore *store) {
  if (!store)
    return;
  sqlite3_close(store->database);
  g_free(store->path);
  g_free(store);
}

const char *td_store_path(const TdStore *store) {
  return store->path;
}

static bool fail(const TdStore *store, GError **error) {
  int code = sqlite3_errcode(store->database);
  if (code == SQLITE_NOTADB)
    return td_fail(error, TD_ERROR_FAILED, "%s is not a database of trials", store->path);
  int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(store->database) : 0;
  g_autofree char *folder = g_path_get_dirname(store->path);
  if (cause == ENOENT && g_file_test(folder, G_FILE_TEST_IS_DIR))
    cause = EACCES; /* SQLite reports its second try, which is to read the file that it could not make. */
  return td_fail(error, TD_ERROR_FAILED, "cannot use the trials in %s: %s%s%s", store->path,
                 sqlite3_errmsg(store->database), cause ? ": " : "", cause ? g_strerror(cause) : "");
}

static bool execute(const TdStore *store, const char *sql, GError **error) {
  return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

static sqlite3_stmt *prepare(const TdStore *store, const char *sql, GError **error) {
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
    fail(store, error);
  return statement;
}

static bool query_number(const TdStore *store, const char *sql, gint64 *number, GError **error) {
  g_autoptr(sqlite3_stmt) query = prepare(store, sql, error);
  if (!query || (sqlite3_step(query) != SQLITE_ROW && !fail(store, error)))
    return false;
  *number = sqlite3_column_int64(query, 0);
  return true;
}

static int wait_for_lock(G_GNUC_UNUSED void *user, int waits) {
  g_usleep(WAIT_MICROSECONDS);
  return waits < MOST_WAITS;
}

/* The rollback journal, and not the write-ahead log, which is unsafe when hosts share a folder and needs to write in
 * order to read. EXTRA also syncs the journal's removal, which is the commit. */
static bool connect(TdStore *store, GError **error) {
  if (store->database)
    return true;
  g_autofree char *path = g_canonicalize_filename(store->path, NULL); /* So that it cannot be read as a URI. */
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  bool opened = sqlite3_open_v2(path, &store->database, flags, NULL) == SQLITE_OK || fail(store, error);
  if (opened) {
    sqlite3_busy_handler(store->database, wait_for_lock, NULL);
    opened = execute(store, "PRAGMA synchronous = EXTRA; PRAGMA trusted_schema = OFF", error);
  }
  if (!opened)
    sqlite3_close(g_steal_pointer(&store->database));
  return opened;
}

static bool check_format(const TdStore *store, bool *empty, GError **error) {
  gint64 application = 0;
  gint64 version = 0;
  gint64 changes = 0;
  if (!query_number(store, "PRAGMA application_id", &application, error) ||
      !query_number(store, "PRAGMA user_version", &version, error) ||
      !query_number(store, "PRAGMA schema_version", &changes, error))
    return false;
  *empty = application == 0 && changes == 0;
  if (!*empty && application != APPLICATION_ID)
    return td_fail(error, TD_ERROR_FAILED, "%s is another program's database", store->path);
  return version <= FORMAT_VERSION ||
         td_fail(error, TD_ERROR_FAILED,
                 "%s has format version %" G_GINT64_FORMAT ", from a newer Tidings; this one reads version %d",
                 store->path, version, FORMAT_VERSION);
}

static const char *column_text(sqlite3_stmt *row, Column column) {
  return (const char *)sqlite3_column_text(row, column);
}

static double column_time(sqlite3_stmt *row, Column column) {
  return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

static json_t *column_json(sqlite3_stmt *row, Column column, GError **error) {
  const char *text = column_text(row, column);
  return td_json_parse(text ? text : "", sqlite3_column_bytes(row, column), error);
}

static bool read_values(const TdSpace *space, sqlite3_stmt *row, TdRecord *record, GError **error) {
  g_autoptr(json_t) inputs = column_json(row, INPUTS, error);
  g_autoptr(json_t) outputs = inputs ? column_json(row, OUTPUTS, error) : NULL;
  return outputs && td_json_read_point(space, inputs, true, record->point, error) &&
         td_json_read_outputs(space, outputs, record->outputs, error);
}

static bool read_row(TdStore *store, sqlite3_stmt *row, GError **error) {
  TdLedger *ledger = store->ledger;
  gint64 number = sqlite3_column_int64(row, NUMBER);
  TdTrialState state = 0;
  while (state <= TD_TRIAL_CANCELLED && g_strcmp0(td_trial_state_name(state), column_text(row, STATE)) != 0)
    state++;
  if (number < 1 || (size_t)number > td_ledger_count(ledger) + 1 || state > TD_TRIAL_CANCELLED)
    return td_fail(error, TD_ERROR_FAILED,
                   "%s is damaged at trial %" G_GINT64_FORMAT ": its state is unknown, or the trial before is gone",
                   store->path, number);
  TdRecord *record =
      (size_t)number > td_ledger_count(ledger) ? td_ledger_add(ledger) : td_ledger_at(ledger, number - 1);
  td_ledger_touch(ledger, record);
  g_autoptr(GError) cause = NULL;
  if (!read_values(&ledger->plan->space, row, record, &cause))
    return td_fail(error, TD_ERROR_FAILED,
                   "trial %zu in %s does not fit %s as it now is: %s\n"
                   "Nothing is lost. Undo that edit, or start afresh with another --db.",
                   record->trial.number, store->path, ledger->plan->name, cause->message);
  record->trial.state = state;
  record->trial.asked = column_time(row, ASKED);
  record->trial.told = column_time(row, TOLD);
  record->trial.reason = td_ledger_text(ledger, column_text(row, REASON));
  record->trial.notes = td_ledger_text(ledger, column_text(row, NOTES));
  record->key = td_ledger_text(ledger, column_text(row, KEY));
  record->runner = td_ledger_text(ledger, column_text(row, RUNNER));
  td_ledger_assess(ledger, record);
  return true;
}

static bool read_rows(TdStore *store, GError **error) {
  g_autoptr(sqlite3_stmt) rows =
      prepare(store, "SELECT " COLUMNS " FROM trials WHERE revision > ? ORDER BY +number", error);
  if (!rows)
    return false;
  gint64 revision = store->revision;
  sqlite3_bind_int64(rows, 1, revision);
  int status = SQLITE_OK;
  while ((status = sqlite3_step(rows)) == SQLITE_ROW && read_row(store, rows, error))
    revision = MAX(revision, sqlite3_column_int64(rows, REVISION));
  if (status != SQLITE_DONE) {
    td_ledger_undo(store->ledger);
    return status != SQLITE_ROW && fail(store, error);
  }
  td_ledger_settle(store->ledger);
  store->revision = revision;
  return true;
}

void td_store_abandon(TdStore *store) {
  if (store->database && !sqlite3_get_autocommit(store->database))
    execute(store, "ROLLBACK", NULL);
}

bool td_store_read(TdStore *store, GError **error) {
  if (!store->database && !g_file_test(store->path, G_FILE_TEST_EXISTS))
    return true;
  bool empty = false;
  bool read = connect(store, error) && execute(store, "BEGIN", error) && check_format(store, &empty, error) &&
              (empty || read_rows(store, error));
  td_store_abandon(store);
  return read;
}

bool td_store_begin(TdStore *store, GError **error) {
  bool empty = false;
  if (connect(store, error) && execute(store, "BEGIN IMMEDIATE", error) && check_format(store, &empty, error) &&
      (empty ? execute(store, schema, error) : read_rows(store, error)))
    return true;
  td_store_abandon(store);
  return false;
}

static void bind_text(sqlite3_stmt *row, Column column, const char *text) {
  sqlite3_bind_text(row, (int)column + 1, text, -1, SQLITE_TRANSIENT);
}

/* SQLite stores NaN as NULL. */
static bool write_row(const TdStore *store, sqlite3_stmt *row, const TdRecord *record, TdWriter *json, GError **error) {
  const TdSpace *space = &store->ledger->plan->space;
  sqlite3_reset(row);
  sqlite3_bind_int64(row, NUMBER + 1, (gint64)record->trial.number);
  bind_text(row, STATE, td_trial_state_name(record->trial.state));
  td_writer_clear(json);
  td_json_point(json, space, record->point);
  bind_text(row, INPUTS, td_writer_text(json, NULL));
  td_writer_clear(json);
  td_json_outputs(json, space, record->outputs, true);
  bind_text(row, OUTPUTS, td_writer_text(json, NULL));
  sqlite3_bind_double(row, ASKED + 1, record->trial.asked);
  sqlite3_bind_double(row, TOLD + 1, record->trial.told);
  bind_text(row, REASON, record->trial.reason);
  bind_text(row, NOTES, record->trial.notes);
  bind_text(row, KEY, record->key);
  bind_text(row, RUNNER, record->runner);
  sqlite3_bind_int64(row, REVISION + 1, store->revision + 1);
  return sqlite3_step(row) == SQLITE_DONE || fail(store, error);
}

static bool write_changes(const TdStore *store, GError **error) {
  g_autoptr(sqlite3_stmt) row =
      prepare(store, "REPLACE INTO trials (" COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", error);
  g_autoptr(TdWriter) json = td_writer_new_memory();
  GHashTableIter changes;
  g_hash_table_iter_init(&changes, store->ledger->changes);
  for (void *record; row && g_hash_table_iter_next(&changes, &record, NULL);)
    if (!write_row(store, row, record, json, error))
      return false;
  return row;
}

bool td_store_commit(TdStore *store, GError **error) {
  bool changed = g_hash_table_size(store->ledger->changes) > 0;
  bool committed = !changed || (write_changes(store, error) && execute(store, "COMMIT", error));
  store->revision += changed && committed;
  td_store_abandon(store);
  return committed;
}

bool td_store_load_memory(TdStore *store, char **memory, GError **error) {
  g_autoptr(sqlite3_stmt) query = prepare(store, "SELECT memory FROM search", error);
  if (!query)
    return false;
  int status = sqlite3_step(query);
  *memory = status == SQLITE_ROW ? g_strdup(column_text(query, 0)) : NULL;
  return status == SQLITE_ROW || status == SQLITE_DONE || fail(store, error);
}

bool td_store_save_memory(TdStore *store, const char *memory, GError **error) {
  g_autoptr(sqlite3_stmt) row = prepare(store, "REPLACE INTO search (id, memory) VALUES (1, ?)", error);
  if (!row)
    return false;
  bind_text(row, 0, memory);
  return sqlite3_step(row) == SQLITE_DONE || fail(store, error);
}
