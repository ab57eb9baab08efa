#include "inference/chain/timeline.h"

#define MOST_PIECES 50000

bool td_timeline_refuse(const TdPiece *piece, const char *reason, GError **error) {
  return td_fail_at(error, piece->origin.span,
                    "this model cannot run row by row: %s\n'tidings infer' can still run it.", reason);
}

static TdTerm track_key(const TdTimeline *timeline, TdTerm element) {
  const TdTermInfo *info = td_term_info(timeline->system->terms, element);
  int axis = timeline->axes[info->number];
  if (axis < 0)
    return element;
  TdTerm indices[TD_MOST_RANK];
  memcpy(indices, info->operands, info->operand_count * sizeof(TdTerm));
  indices[axis] = TD_ZERO;
  return td_term_element(timeline->system->terms, info->number, info->operand_count, indices);
}

TdTrack *td_timeline_track(const TdTimeline *timeline, TdTerm element) {
  return g_hash_table_lookup(timeline->by_key, GUINT_TO_POINTER(track_key(timeline, element)));
}

/* Reads a row that is a constant, or the index plus one. */
static bool read_row(const TdTerms *terms, TdTerm term, bool *shifted, gint64 *row) {
  double value = 0;
  *shifted = td_term_is_shifted_index(terms, term, row);
  if (!*shifted && td_term_is_constant(terms, term, &value))
    *row = (gint64)value;
  return *shifted || value != 0;
}

static TdTerm row_of(const TdTimeline *timeline, TdTerm element) {
  const TdTermInfo *info = td_term_info(timeline->system->terms, element);
  return timeline->axes[info->number] < 0 ? TD_NO_TERM : info->operands[timeline->axes[info->number]];
}

gint64 td_timeline_lag(const TdTimeline *timeline, const TdTimedPiece *timed, TdTerm element) {
  TdTerm term = row_of(timeline, element);
  if (term == TD_NO_TERM)
    return timed->first - td_timeline_track(timeline, element)->made;
  bool shifted;
  gint64 row = 0;
  read_row(timeline->system->terms, term, &shifted, &row);
  return shifted ? -row : timed->first - row;
}

/* The rows' loops are those over the data; or, in a model without such, the longest. */
static size_t shortest_row_plate(const GArray *pieces) {
  size_t longest = 0;
  for (guint index = 0; index < pieces->len; index++) {
    const TdPiece *piece = &g_array_index(pieces, TdPiece, index);
    if (piece->origin.plate.rolled && piece->origin.plate.over_rows)
      return SIZE_MAX;
    longest = MAX(longest, td_piece_turns(piece));
  }
  return MAX(longest / 2, TD_LANES);
}

static bool add_unrolled(TdTimeline *timeline, const TdPiece *piece, size_t shortest, GError **error) {
  TdPlate plate = piece->origin.plate;
  if (!plate.rolled || plate.over_rows || td_piece_turns(piece) >= shortest) {
    g_array_append_vals(timeline->pieces, &(TdTimedPiece){.piece = *piece}, 1);
    return true;
  }
  if (td_piece_turns(piece) > TD_WIDEST_CHAIN || timeline->pieces->len > MOST_PIECES)
    return td_timeline_refuse(piece, "it has too many variables outside the rows", error);
  TdTerms *terms = timeline->system->terms;
  for (gint64 turn = plate.first; turn <= plate.last; turn++)
    g_array_append_vals(timeline->pieces,
                        &(TdTimedPiece){.piece = td_piece_at(terms, piece, td_term_constant(terms, (double)turn))}, 1);
  return true;
}

static bool find_axis(TdTimeline *timeline, const TdPiece *piece, GError **error) {
  const TdTermInfo *info = td_term_info(timeline->system->terms, piece->outputs[0]);
  int *axis = &timeline->axes[info->number];
  for (int each = 0; each < (int)info->operand_count; each++)
    if (td_term_is_shifted_index(timeline->system->terms, info->operands[each], NULL)) {
      if (*axis >= 0 && *axis != each)
        return td_timeline_refuse(piece, "a variable runs along the rows by two of its indices", error);
      *axis = each;
    }
  return true;
}

static bool add_tracks(TdTimeline *timeline, const TdPiece *piece, GError **error) {
  for (size_t output = 0; output < piece->count; output++) {
    if (td_timeline_track(timeline, piece->outputs[output]))
      continue;
    TdTrack *track = g_new0(TdTrack, 1);
    track->key = track_key(timeline, piece->outputs[output]);
    track->axis = timeline->axes[td_term_info(timeline->system->terms, track->key)->number];
    track->depth = 1;
    g_ptr_array_add(timeline->tracks, track);
    g_hash_table_insert(timeline->by_key, GUINT_TO_POINTER(track->key), track);
  }
  return timeline->tracks->len <= TD_WIDEST_CHAIN ||
         td_timeline_refuse(piece, "over " G_STRINGIFY(TD_WIDEST_CHAIN) " scalars would pass from row to row", error);
}

/* Adds the summand for one track that an element with indices from the data might be: its coefficient counts only
 * where they match. */
static void add_candidate(TdTimeline *timeline, const TdSummand *summand, const TdTrack *track, GArray *summands) {
  TdTerms *terms = timeline->system->terms;
  const TdTermInfo *wanted = td_term_info(terms, summand->element);
  const TdTermInfo *key = td_term_info(terms, track->key);
  if (key->number != wanted->number)
    return;
  TdTerm coefficient = summand->coefficient;
  TdTerm indices[TD_MOST_RANK];
  for (int axis = 0; axis < (int)key->operand_count; axis++) {
    indices[axis] = axis == track->axis ? wanted->operands[axis] : key->operands[axis];
    if (axis != track->axis)
      coefficient = td_term_binary(terms, TD_OP_MULTIPLY, coefficient,
                                   td_term_binary(terms, TD_OP_EQUALS, wanted->operands[axis], indices[axis]));
  }
  TdSummand candidate = {td_term_element(terms, key->number, key->operand_count, indices), coefficient};
  if (coefficient != TD_ZERO)
    g_array_append_val(summands, candidate);
}

static void spell_out_choices(TdTimeline *timeline, TdPiece *piece) {
  TdTerms *terms = timeline->system->terms;
  TdAffine *forms = td_terms_new_array(terms, TdAffine, piece->count);
  g_autoptr(GArray) summands = g_array_sized_new(false, false, sizeof(TdSummand), 1);
  for (size_t form = 0; form < piece->count; form++) {
    g_array_set_size(summands, 0);
    for (size_t index = 0; index < piece->forms[form].count; index++) {
      const TdSummand *summand = &piece->forms[form].summands[index];
      size_t before = summands->len;
      if (td_timeline_track(timeline, summand->element))
        g_array_append_vals(summands, summand, 1);
      else
        for (guint track = 0; track < timeline->tracks->len; track++)
          add_candidate(timeline, summand, timeline->tracks->pdata[track], summands);
      timeline->picked = MAX(timeline->picked, summands->len - before);
    }
    TdSummand *kept = td_terms_new_array(terms, TdSummand, summands->len);
    forms[form] = (TdAffine){summands->len, memcpy(kept, summands->data, summands->len * sizeof(TdSummand)),
                             piece->forms[form].offset};
  }
  piece->forms = forms;
}

/* The latest row that a piece uses: as a shift of its index if it is rolled. */
typedef struct {
  gint64 latest;
  gint64 statics; /* The latest row where a static that it uses is made. */
  bool regular;
} Reach;

static void reach_row(const TdTimeline *timeline, const TdPiece *piece, TdTerm term, Reach *reach) {
  bool shifted;
  gint64 row;
  if (term == TD_NO_TERM)
    return;
  if (read_row(timeline->system->terms, term, &shifted, &row) && shifted == piece->origin.plate.rolled)
    reach->latest = MAX(reach->latest, row);
  else
    reach->regular = false;
}

static Reach find_reach(const TdTimeline *timeline, const TdPiece *piece) {
  Reach reach = {G_MININT64, 0, true};
  TD_EACH_SUMMAND(summand, piece) {
    reach_row(timeline, piece, row_of(timeline, summand->element), &reach);
    reach.statics = MAX(reach.statics, td_timeline_track(timeline, summand->element)->made);
  }
  for (size_t output = 0; piece->outputs && output < piece->count; output++)
    reach_row(timeline, piece, row_of(timeline, piece->outputs[output]), &reach);
  if (!piece->outputs)
    reach_row(timeline, piece, piece->origin.row, &reach);
  return reach;
}

static bool place_in_time(TdTimeline *timeline, TdTimedPiece *timed, GError **error) {
  TdPiece *piece = &timed->piece;
  spell_out_choices(timeline, piece);
  Reach reach = find_reach(timeline, piece);
  if (!reach.regular)
    return td_timeline_refuse(piece, "this uses a row that is not a fixed distance away", error);
  if (piece->origin.plate.rolled) {
    gint64 shift = reach.latest == G_MININT64 ? MAX(0, 1 - piece->origin.plate.first) : reach.latest;
    if (shift != 0)
      *piece = td_piece_at(timeline->system->terms, piece, td_term_index(timeline->system->terms, (double)-shift));
    timed->first = piece->origin.plate.first;
    timed->last = piece->origin.plate.last;
  } else {
    timed->final = piece->role == TD_QUERY && reach.latest == G_MININT64;
    timed->first = timed->last = MAX(reach.latest, reach.statics);
  }
  bool in_order = timed->first >= reach.statics;
  for (size_t output = 0; piece->outputs && output < piece->count; output++) {
    TdTrack *track = td_timeline_track(timeline, piece->outputs[output]);
    track->made = track->axis < 0 ? timed->first : 0;
    in_order &= td_timeline_lag(timeline, timed, piece->outputs[output]) == 0;
  }
  timeline->last = MAX(timeline->last, timed->last);
  return in_order || td_timeline_refuse(piece, "this uses a later row", error);
}

static bool build(TdTimeline *timeline, GError **error) {
  const GArray *given = timeline->system->pieces;
  size_t shortest = shortest_row_plate(given);
  for (guint index = 0; index < given->len; index++) {
    const TdPiece *piece = &g_array_index(given, TdPiece, index);
    if (timeline->system->partials > 0)
      return td_timeline_refuse(piece, "it has a sum of too many variables", error);
    if (!add_unrolled(timeline, piece, shortest, error))
      return false;
  }
  TdTimedPiece *pieces = (TdTimedPiece *)timeline->pieces->data;
  for (guint index = 0; index < timeline->pieces->len; index++)
    if (pieces[index].piece.outputs && !find_axis(timeline, &pieces[index].piece, error))
      return false;
  for (guint index = 0; index < timeline->pieces->len; index++)
    if (pieces[index].piece.outputs && !add_tracks(timeline, &pieces[index].piece, error))
      return false;
  for (guint index = 0; index < timeline->pieces->len; index++)
    if (!place_in_time(timeline, &pieces[index], error))
      return false;
  return true;
}

TdTimeline *td_timeline_new(TdLinearSystem *system, GError **error) {
  TdTimeline *timeline = g_new0(TdTimeline, 1);
  size_t variables = system->graph->variables->len + 1;
  timeline->system = system;
  timeline->pieces = g_array_new(false, false, sizeof(TdTimedPiece));
  timeline->tracks = g_ptr_array_new_with_free_func(g_free);
  timeline->by_key = g_hash_table_new(NULL, NULL);
  timeline->axes = memset(g_new(int, variables), 0xff, variables * sizeof(int));
  if (!build(timeline, error))
    g_clear_pointer(&timeline, td_timeline_free);
  return timeline;
}

void td_timeline_free(TdTimeline *timeline) {
  if (!timeline)
    return;
  g_array_unref(timeline->pieces);
  g_ptr_array_unref(timeline->tracks);
  g_hash_table_unref(timeline->by_key);
  g_free(timeline->axes);
  g_free(timeline);
}
