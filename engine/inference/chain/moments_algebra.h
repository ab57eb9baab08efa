/* The small matrix operations of the fast form, written once for two builds.
 *
 * With NARROW set, a vector is one double and the size is a constant, so a state lives in registers. Otherwise a
 * vector is the processor's own, and a row is some strips of a constant number of vectors. */
#pragma once

#include "inference/chain/moments.h"

#include <math.h>

#ifdef NARROW
#define WIDTH 1
#define DENSE true
#define UNROLLED _Pragma("GCC unroll 5")
typedef double Vector;
#else
#define WIDTH TD_WIDTH
#define DENSE false
#define UNROLLED
typedef TdVector Vector;
#endif

#define MOST_VECTORS 6
#define EACH(index, count) UNROLLED for (size_t index = 0; (index) < (count); (index)++)
#define EACH_VECTOR(index, count) _Pragma("GCC unroll 8") for (size_t index = 0; (index) < (count); (index)++)
#define EACH_STRIP(start, shape)                                                                                       \
  UNROLLED for (size_t start = 0; (start) < (shape).stride; (start) += (shape).vectors * WIDTH)
#define AT(numbers, vector) (*(Vector *)((numbers) + (vector)*WIDTH))

typedef struct {
  size_t size;
  size_t stride;
  size_t vectors; /* In a strip. */
} Shape;

TD_INLINE double *row_of(Shape shape, const double *state, size_t row) {
  return (double *)state + (row + 1) * shape.stride;
}

TD_INLINE Vector spread(double value) {
  return value - (Vector){0};
}

TD_INLINE double lane_of(const Vector *vector, size_t lane) {
  return ((const double *)vector)[lane];
}

#define SHUFFLE __builtin_shufflevector

TD_INLINE double total(Vector vector) {
#if WIDTH == 8
  __auto_type half = SHUFFLE(vector, vector, 0, 1, 2, 3) + SHUFFLE(vector, vector, 4, 5, 6, 7);
  __auto_type quarter = SHUFFLE(half, half, 0, 1) + SHUFFLE(half, half, 2, 3);
  return quarter[0] + quarter[1];
#elif WIDTH == 4
  __auto_type half = SHUFFLE(vector, vector, 0, 1) + SHUFFLE(vector, vector, 2, 3);
  return half[0] + half[1];
#elif WIDTH == 2
  return vector[0] + vector[1];
#else
  return vector;
#endif
}

/* The dot product, where one side is 0 from `span` on. */
TD_INLINE double dot(Shape shape, size_t span, const double *left, const double *right) {
  Vector sum = AT(left, 0) * AT(right, 0);
  UNROLLED for (size_t vector = 1; vector < shape.stride / WIDTH; vector++) {
    if (vector * WIDTH >= span)
      break;
    sum += AT(left, vector) * AT(right, vector);
  }
  return total(sum);
}

/* start + the same. A few products are quicker one by one than summed across a vector. */
TD_INLINE double add_dot(Shape shape, double start, size_t span, const double *left, const double *right) {
  if (span > 4)
    return start + dot(shape, span, left, right);
  double other = 0;
  EACH_VECTOR(index, MIN(shape.size, 4)) {
    if (index > 0 && index >= span)
      break;
    *(index % 2 ? &other : &start) += left[index] * right[index];
  }
  return span > 1 ? start + other : start;
}

/* Transposes a square of WIDTH vectors by exchanging single numbers, then pairs, then fours. */
TD_INLINE void transpose_tile(Vector tile[WIDTH]) {
#define EXCHANGE(distance, low, high)                                                                                  \
  EACH_VECTOR(row, WIDTH) if (!(row & (distance))) {                                                                   \
    Vector first = tile[row];                                                                                          \
    Vector second = tile[row | (distance)];                                                                            \
    tile[row] = SHUFFLE(first, second, low);                                                                           \
    tile[row | (distance)] = SHUFFLE(first, second, high);                                                             \
  }
#define LIST(...) __VA_ARGS__
#if WIDTH == 8
  EXCHANGE(1, LIST(0, 8, 2, 10, 4, 12, 6, 14), LIST(1, 9, 3, 11, 5, 13, 7, 15))
  EXCHANGE(2, LIST(0, 1, 8, 9, 4, 5, 12, 13), LIST(2, 3, 10, 11, 6, 7, 14, 15))
  EXCHANGE(4, LIST(0, 1, 2, 3, 8, 9, 10, 11), LIST(4, 5, 6, 7, 12, 13, 14, 15))
#elif WIDTH == 4
  EXCHANGE(1, LIST(0, 4, 2, 6), LIST(1, 5, 3, 7))
  EXCHANGE(2, LIST(0, 1, 4, 5), LIST(2, 3, 6, 7))
#elif WIDTH == 2
  EXCHANGE(1, LIST(0, 2), LIST(1, 3))
#else
  (void)tile;
#endif
}

/* Both matrices have `stride` rows. */
TD_INLINE void transpose(Shape shape, const double *from, double *to) {
  UNROLLED for (size_t row = 0; row < shape.stride; row += WIDTH) {
    UNROLLED for (size_t column = 0; column < shape.stride; column += WIDTH) {
      Vector tile[WIDTH];
      EACH_VECTOR(index, WIDTH) tile[index] = AT(from + (row + index) * shape.stride + column, 0);
      transpose_tile(tile);
      EACH_VECTOR(index, WIDTH) AT(to + (column + index) * shape.stride + row, 0) = tile[index];
    }
  }
}

/* Copies `rows` rows. */
TD_INLINE void copy_rows(Shape shape, size_t rows, const double *from, double *to) {
  EACH(row, rows) EACH_STRIP(start, shape) EACH_VECTOR(vector, shape.vectors) {
    AT(to + row * shape.stride + start, vector) = AT(from + row * shape.stride + start, vector);
  }
}

/* result = the sum over row < rows of weights[row] * that row of the matrix, in the strips that start below `span`. */
TD_INLINE void combine_rows(Shape shape, size_t rows, const double *weights, const double *matrix, size_t span,
                            double *result) {
  EACH_STRIP(start, shape) {
    if (start > 0 && start >= span)
      break;
    Vector even[MOST_VECTORS];
    Vector odd[MOST_VECTORS];
    EACH_VECTOR(vector, shape.vectors) {
      even[vector] = weights[0] * AT(matrix + start, vector);
      odd[vector] = spread(-0.0);
    }
    UNROLLED for (size_t row = 1; row < shape.size; row += 2) {
      if (row >= rows)
        break;
      EACH_VECTOR(vector, shape.vectors) odd[vector] += weights[row] * AT(matrix + row * shape.stride + start, vector);
      if (row + 1 < rows && row + 1 < shape.size)
        EACH_VECTOR(vector, shape.vectors)
      even[vector] += weights[row + 1] * AT(matrix + (row + 1) * shape.stride + start, vector);
    }
    if (rows > 1)
      EACH_VECTOR(vector, shape.vectors) even[vector] += odd[vector];
    EACH_VECTOR(vector, shape.vectors) AT(result + start, vector) = even[vector];
  }
}

/* Adds weights[row] * scale * added to each of the first `rows` rows of the matrix. */
TD_INLINE void add_outer(Shape shape, size_t rows, double scale, const double *weights, const double *added,
                         double *matrix) {
  EACH_STRIP(start, shape) {
    Vector held[MOST_VECTORS];
    EACH_VECTOR(vector, shape.vectors) held[vector] = scale * AT(added + start, vector);
    EACH(row, shape.size) {
      if (row >= rows)
        break;
      double weight = weights[row];
      EACH_VECTOR(vector, shape.vectors) AT(matrix + row * shape.stride + start, vector) += weight * held[vector];
    }
  }
}

/* Adds scale * added to a vector. */
TD_INLINE void add_scaled(Shape shape, double scale, const double *added, double *sum) {
  EACH_STRIP(start, shape)
  EACH_VECTOR(vector, shape.vectors) AT(sum + start, vector) += scale * AT(added + start, vector);
}

/* Where each row has `per_row` entries and that is a constant, their loop is unrolled; 0 stands for any number. */
#define EACH_ENTRY(entry, per_row, sparse, row)                                                                        \
  UNROLLED for (size_t entry = (per_row) ? (row) * (per_row) : (sparse).starts[row],                                   \
                last = (per_row) ? ((row) + 1) * (per_row) : (sparse).starts[(row) + 1];                               \
                (entry) < last; (entry)++)

/* A narrow chain's matrices have every entry. */
#define USUAL_PER_ROW(shape) (DENSE ? (shape).size : 0)

TD_INLINE size_t column_of(Shape shape, TdSparse sparse, size_t entry) {
  return DENSE ? entry % shape.size : sparse.entries[entry].column;
}

/* state <- (A vector + offsets, A matrix A' + noise), where the last two may be absent. Leaves matrix A' in `product`,
 * which like `work` has `stride` rows. */
TD_INLINE void sandwich_rows(Shape shape, size_t per_row, const TdMoments *moments, TdSparse map, const TdLayer *layer,
                             size_t lane, double *state, double *work, double *product) {
  double *vector_work = work + shape.stride * shape.stride;
  EACH(row, shape.size) EACH_STRIP(start, shape) {
    Vector sums[MOST_VECTORS];
    double mean = layer ? td_register_get(&layer->offsets[row], lane) : -0.0;
    EACH_VECTOR(vector, shape.vectors) sums[vector] = spread(-0.0);
    EACH_ENTRY(entry, per_row, map, row) {
      size_t column = column_of(shape, map, entry);
      double value = td_register_get(&map.entries[entry].value, lane);
      mean += value * state[column];
      EACH_VECTOR(vector, shape.vectors) sums[vector] += value * AT(row_of(shape, state, column) + start, vector);
    }
    vector_work[row] = mean;
    EACH_VECTOR(vector, shape.vectors) AT(work + row * shape.stride + start, vector) = sums[vector];
  }
  transpose(shape, work, product);
  EACH(row, shape.size) EACH_STRIP(start, shape) {
    Vector sums[MOST_VECTORS];
    EACH_VECTOR(vector, shape.vectors) sums[vector] = spread(-0.0);
    if (layer)
      EACH_ENTRY(entry, per_row, layer->covariance, row) {
        size_t column = column_of(shape, layer->covariance, entry);
        double value = td_register_get(&layer->covariance.entries[entry].value, lane);
        EACH_VECTOR(vector, shape.vectors) {
          if (DENSE)
            sums[vector] = vector == column ? spread(value) : sums[vector];
          else
            sums[vector] += value * AT(moments->identity + column * shape.stride + start, vector);
        }
      }
    EACH_ENTRY(entry, per_row, map, row) {
      size_t column = column_of(shape, map, entry);
      double value = td_register_get(&map.entries[entry].value, lane);
      EACH_VECTOR(vector, shape.vectors) sums[vector] += value * AT(product + column * shape.stride + start, vector);
    }
    EACH_VECTOR(vector, shape.vectors) AT(row_of(shape, state, row) + start, vector) = sums[vector];
  }
  copy_rows(shape, 1, vector_work, state);
}

TD_INLINE void sandwich(Shape shape, const TdMoments *moments, TdSparse map, const TdLayer *layer, size_t lane,
                        double *state, double *work, double *product) {
  if (!DENSE && shape.vectors <= 3 && map.in_pairs && (!layer || layer->covariance.in_pairs))
    sandwich_rows(shape, 2, moments, map, layer, lane, state, work, product);
  else
    sandwich_rows(shape, USUAL_PER_ROW(shape), moments, map, layer, lane, state, work, product);
}

TD_INLINE void load_message(Shape shape, const TdMessage *message, double *state) {
  EACH(row, shape.size + 1) EACH(column, shape.stride) {
    state[row * shape.stride + column] = column < shape.size ? message->vector[row * shape.size + column] : 0;
  }
}

/* Stores the mean of the matrix and its transpose. Nothing damps the difference between them, which rounding starts
 * and an expanding transition multiplies; false if that has gone too far. */
TD_INLINE bool store_message(Shape shape, const double *state, TdMessage *message) {
  bool symmetric = true;
  message->form = TD_FORM_FAST;
  EACH(row, shape.size) {
    message->vector[row] = state[row];
    symmetric &= isfinite(state[row]);
    EACH(column, row + 1) {
      double lower = row_of(shape, state, row)[column];
      double upper = row_of(shape, state, column)[row];
      double scale = row_of(shape, state, row)[row] * row_of(shape, state, column)[column];
      symmetric &= (lower - upper) * (lower - upper) <= 1e-20 * fabs(scale) || !(scale > 0 || isnan(scale));
      td_message_matrix(message)[row * shape.size + column] = td_message_matrix(message)[column * shape.size + row] =
          (lower + upper) / 2;
    }
  }
  return symmetric;
}

/* The squares of scratch memory: on the stack for a narrow chain, so that they can become registers. */
#ifdef NARROW
#define ROOM(name, number) double name[(TD_NARROW_CHAIN + 1) * TD_NARROW_CHAIN] = {0}
#else
#define ROOM(name, number) double *restrict name = moments->room + (number) * (shape.stride + 1) * shape.stride
#endif

TD_INLINE double *taped_state(Shape shape, const TdMoments *moments, size_t number) {
  return moments->states + number * (shape.size + 1) * shape.stride;
}

TD_INLINE size_t matrix_place(Shape shape, const TdForms *observed, size_t lane, size_t observation) {
  return ((observed->varying ? lane * observed->count : 0) + observation) * shape.stride;
}
