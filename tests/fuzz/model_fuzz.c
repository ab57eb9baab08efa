/* Reads any bytes as a model, and builds its graph for a batch, for no rows, and for a stream. */
#include "tests/graph/listing.h"
#include <math.h>
#include <stdlib.h>

enum { ROWS = 4, MOST_COLUMNS = 12 };

static bool give_data(TdSetup *setup, const TdDataDeclaration *data, size_t rows) {
  size_t columns = MIN(data->columns ? data->columns : 3, MOST_COLUMNS);
  double cells[ROWS * MOST_COLUMNS];
  for (size_t cell = 0; cell < G_N_ELEMENTS(cells); cell++)
    cells[cell] = data->output && cell == 1 ? NAN : 1 + (double)(cell * 7 % 3);
  g_autoptr(GBytes) bytes = g_bytes_new(cells, rows * columns * sizeof *cells);
  return td_setup_data(setup, data->name, bytes, columns, NULL);
}

static bool is_small(const TdGraph *graph) {
  for (guint number = 0; number < graph->variables->len; number++)
    if (td_shape_count(&td_graph_variable(graph, number)->shape) > 200)
      return false;
  return !graph->live && td_terms_count(graph->terms) < 2000;
}

/* There is either an error, or a graph whose factors use only what factors define. */
static void build(TdModel *model, size_t rows, bool live) {
  g_autoptr(TdSetup) setup = td_setup_new(model);
  for (size_t index = 0; index < td_model_data_count(model); index++)
    if (!give_data(setup, td_model_data(model, index), rows))
      abort();
  if (live)
    td_setup_live(setup);
  g_autoptr(GError) error = NULL;
  g_autoptr(TdGraph) graph = td_graph_new(setup, &error);
  if (!graph == !error || (error && !g_utf8_validate(error->message, -1, NULL)))
    abort();
  g_autofree char *listing = graph && is_small(graph) ? test_list_graph(graph) : g_strdup("");
  if (!listing)
    abort();
}

int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t length) {
  static TdHost *host;
  if (!host) {
    host = td_host_new();
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  }
  g_autofree char *text = g_strndup((const char *)bytes, length);
  g_autoptr(GError) error = NULL;
  g_autoptr(TdModel) model = td_model_parse(host, "fuzz", text ? text : "", &error);
  if (!model == !error)
    abort();
  for (int variant = 0; model && variant < 4; variant++)
    build(model, variant & 1 ? 0 : ROWS, variant & 2);
  return 0;
}
