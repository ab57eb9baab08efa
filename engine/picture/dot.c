#include "picture/dot.h"

#define LONGEST_LINE 44

#define INK "\"#1a1a1a\""
#define FAINT "\"#999999\""
#define OBSERVED_FILL "\"#9ecae8\""
#define MISSING_FILL "\"#fdeed0\""
#define PARAMETER_FILL "\"#e6e6e6\""

static const struct {
  const char *style;
  const char *key; /* Its cell in the key. */
} kinds[TD_DOT_KIND_COUNT] = {
    [TD_DOT_LATENT] = {"fillcolor=white", "<td border=\"1\" style=\"rounded\">unobserved</td>"},
    [TD_DOT_OBSERVED] = {"fillcolor=" OBSERVED_FILL,
                         "<td border=\"1\" style=\"rounded\" bgcolor=" OBSERVED_FILL ">observed</td>"},
    [TD_DOT_MISSING] = {"style=\"filled,dashed\", fillcolor=" MISSING_FILL,
                        "<td border=\"1\" style=\"dashed\" bgcolor=" MISSING_FILL ">missing</td>"},
    [TD_DOT_DERIVED] = {"fillcolor=white, peripheries=2", NULL},
    [TD_DOT_PARAMETER] = {"shape=box, style=\"filled,rounded\", color=" PARAMETER_FILL ", fillcolor=" PARAMETER_FILL
                          ", height=0.26",
                          "<td style=\"rounded\" bgcolor=" PARAMETER_FILL ">parameter</td>"},
    [TD_DOT_INPUT] = {"shape=box, style=\"filled,rounded\", color=" OBSERVED_FILL ", fillcolor=" OBSERVED_FILL
                      ", height=0.26",
                      NULL},
    [TD_DOT_FACTOR] = {"shape=box, fillcolor=" INK ", fontcolor=white, fontsize=10, height=0.28",
                       "<td bgcolor=" INK "><font color=\"white\">factor</font></td>"},
    [TD_DOT_FUNCTION] = {"shape=box, fillcolor=white, fontsize=10, height=0.28", NULL},
    [TD_DOT_CLUSTER] = {"shape=box, style=\"filled,rounded\", fillcolor=white, margin=\"0.12,0.07\"", NULL},
};

/* In a label a backslash and an ampersand start escapes. Control characters have no place in SVG. */
static void append_quoted(GString *text, const char *label) {
  g_autofree char *valid = g_utf8_make_valid(label, -1);
  size_t column = 0;
  g_string_append_c(text, '"');
  for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
    gunichar character = g_utf8_get_char(next);
    column = character == '\n' ? 0 : column + 1;
    if (column >= LONGEST_LINE)
      g_string_append(text, column == LONGEST_LINE ? "…" : "");
    else if (character == '"' || character == '\\' || character == '\n')
      g_string_append_printf(text, "\\%c", character == '\n' ? 'n' : (char)character);
    else if (character == '&')
      g_string_append(text, "&amp;");
    else
      g_string_append_unichar(text, g_unichar_iscntrl(character) || (character | 1) == 0xffff ? ' ' : character);
  }
  g_string_append_c(text, '"');
}

TdDot td_dot_begin(void) {
  return (TdDot){.nodes = g_string_new(
                     "digraph model {\n"
                     "  graph [rankdir=LR, fontname=Helvetica, fontsize=10, nodesep=0.22, ranksep=0.25, pad=0.12]\n"
                     "  node [fontname=Helvetica, fontsize=11, style=filled, color=" INK
                     ", width=0.42, height=0.42, margin=\"0.07,0.03\"]\n"
                     "  edge [fontname=Helvetica, fontsize=9, color=" INK ", arrowsize=0.6]\n"),
                 .edges = g_string_new(""),
                 .depth = 1};
}

void td_dot_clear(TdDot *dot) {
  g_string_free(dot->nodes, TRUE);
  g_string_free(dot->edges, TRUE);
}

char *td_dot_end(TdDot *dot, const char *caption) {
  g_autoptr(GString) key = g_string_new("");
  int cells = 0;
  for (TdDotKind kind = 0; kind < TD_DOT_KIND_COUNT; kind++)
    if (dot->used[kind] && kinds[kind].key) {
      g_string_append(key, kinds[kind].key);
      cells++;
    }
  g_string_prepend(key, cells ? "<tr>" : "");
  g_string_append(key, cells ? "</tr>" : "");
  if (caption) {
    g_autofree char *row = g_markup_printf_escaped("<tr><td colspan=\"%d\">%s</td></tr>", MAX(cells, 1), caption);
    g_string_prepend(key, row);
  }
  if (key->len > 0)
    g_string_append_printf(
        dot->edges, "  fontsize=9\n  label=<<table border=\"0\" cellspacing=\"7\" cellpadding=\"3\">%s</table>>\n",
        key->str);
  return g_strconcat(dot->nodes->str, dot->edges->str, "}\n", NULL);
}

size_t td_dot_node(TdDot *dot, TdDotKind kind, const char *label) {
  dot->used[kind] = true;
  g_string_append_printf(dot->nodes, "%*sn%zu [label=", 2 * dot->depth, "", ++dot->count);
  append_quoted(dot->nodes, label);
  g_string_append_printf(dot->nodes, ", %s]\n", kinds[kind].style);
  return dot->count;
}

void td_dot_edge(TdDot *dot, size_t from, size_t to, TdEdge edge, const char *label) {
  static const char *const styles[] = {
      [TD_EDGE_FAINT] = ("color=" FAINT), [TD_EDGE_PLAIN] = "weight=4", [TD_EDGE_SPINE] = "weight=40"};
  g_string_append_printf(dot->edges, "  n%zu -> n%zu [%s", from, to, styles[edge]);
  if (label) {
    g_string_append(dot->edges, ", label=");
    append_quoted(dot->edges, label);
  }
  g_string_append(dot->edges, "]\n");
}

void td_dot_open_plate(TdDot *dot, const char *label) {
  g_string_append_printf(dot->nodes, "%*ssubgraph cluster_%zu {\n", 2 * dot->depth, "", ++dot->count);
  g_string_append_printf(
      dot->nodes, "%*sgraph [style=rounded, color=\"#666666\", labelloc=b, labeljust=r, label=", 2 * ++dot->depth, "");
  append_quoted(dot->nodes, label);
  g_string_append(dot->nodes, "]\n");
}

void td_dot_close_plate(TdDot *dot) {
  g_string_append_printf(dot->nodes, "%*s}\n", 2 * --dot->depth, "");
}

bool td_dot_check_size(const TdDot *dot, const char *advice, GError **error) {
  return dot->count <= TD_MOST_DOT_NODES ||
         td_fail(error, TD_ERROR_FAILED, "the picture would have more than %d nodes%s", TD_MOST_DOT_NODES, advice);
}
