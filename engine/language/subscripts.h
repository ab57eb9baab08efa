/* Taking part of an array. */
#pragma once

#include "language/scope.h"

/* Adds a whole range for each axis of `shape` that has no subscript. Fails if there are too many. */
bool td_subscripts_complete(TdSubscripts *subscripts, const TdShape *shape, GError **error);

/* The shape of the part that complete subscripts take. */
TdShape td_subscripts_shape(const TdSubscripts *subscripts);

/* The indices in the whole of one element of that part. */
void td_subscripts_indices(TdTerms *terms, const TdSubscripts *subscripts, size_t element, TdTerm *indices);

/* Checks that constant subscripts lie within `shape`, and tells the scope's hook of the others. */
bool td_subscripts_check(TdScope *scope, const TdSubscripts *subscripts, const TdShape *shape, GError **error);

/* Takes part of a tensor. An index that varies loads from numbers, and chooses among terms. */
bool td_tensor_index(TdScope *scope, const TdTensor *whole, const TdSubscripts *subscripts, TdTensor *part,
                     GError **error);

/* place * size + index - 1: a place among elements, counted from 0, with one more axis. */
TdTerm td_place_append(TdTerms *terms, TdTerm place, size_t size, TdTerm index);

/* Loads an element, by all its indices, from an array that holds a tensor of this shape. */
TdTerm td_array_load(TdTerms *terms, const TdArray *array, const TdShape *shape, const TdTerm *indices);
