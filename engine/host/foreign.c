#include "host/foreign.h"

#include <ffi.h>
#include <math.h>

struct TdForeign {
  void *symbol;
  TdSignature signature;
  size_t element_count; /* Of all the arguments. */
  ffi_cif interface;
  ffi_type *types[TD_MOST_FOREIGN_ARGUMENTS + 1];
};

/* The values of one call, with the result's elements after the arguments'. An element uses one of the two lists. */
typedef struct {
  double *reals;
  int *wholes;
  void *places[TD_MOST_FOREIGN_ARGUMENTS + 1];
  void *values[TD_MOST_FOREIGN_ARGUMENTS + 1];
} Frame;

static ffi_type *type_of(const TdForeignType *type) {
  return type->array ? &ffi_type_pointer : type->whole ? &ffi_type_sint : &ffi_type_double;
}

size_t td_foreign_size(void) {
  return sizeof(TdForeign);
}

void td_foreign_prepare(TdForeign *foreign, void *symbol, const TdSignature *signature) {
  *foreign = (TdForeign){.symbol = symbol, .signature = *signature};
  for (size_t index = 0; index < signature->count; index++) {
    foreign->types[index] = type_of(&signature->arguments[index]);
    foreign->element_count += signature->arguments[index].count;
  }
  foreign->types[signature->count] = &ffi_type_pointer;
  ffi_status status =
      ffi_prep_cif(&foreign->interface, FFI_DEFAULT_ABI, signature->count + signature->result.array,
                   signature->result.array ? &ffi_type_void : type_of(&signature->result), foreign->types);
  g_assert(status == FFI_OK);
}

typedef enum { LANE_READY, LANE_MISSING, LANE_NOT_WHOLE } LaneState;

static LaneState fill_frame(const TdSignature *signature, double *const *arguments, size_t lane, Frame *frame) {
  size_t element = 0;
  for (size_t index = 0; index <= signature->count; index++) {
    const TdForeignType *type = index < signature->count ? &signature->arguments[index] : &signature->result;
    frame->places[index] = type->whole ? (void *)(frame->wholes + element) : (void *)(frame->reals + element);
    frame->values[index] = type->array ? (void *)&frame->places[index] : frame->places[index];
    for (size_t end = element + type->count; element < end; element++) {
      double value = frame->reals[element] = index < signature->count ? arguments[element][lane] : 0;
      if (isnan(value))
        return LANE_MISSING;
      if (type->whole && (value != floor(value) || value < INT_MIN || value > INT_MAX))
        return LANE_NOT_WHOLE;
      frame->wholes[element] = type->whole ? (int)value : 0;
    }
  }
  return LANE_READY;
}

size_t td_foreign_call(const TdForeign *foreign, size_t lanes, double *const *arguments, double *const *results) {
  const TdForeignType *result = &foreign->signature.result;
  size_t first = foreign->element_count;
  g_autofree double *reals = g_new0(double, first + result->count);
  g_autofree int *wholes = g_new0(int, first + result->count);
  Frame frame = {.reals = reals, .wholes = wholes};
  for (size_t lane = 0; lane < lanes; lane++) {
    LaneState state = fill_frame(&foreign->signature, arguments, lane, &frame);
    if (state == LANE_NOT_WHOLE)
      return lane;
    union {
      double real;
      ffi_sarg whole;
    } returned = {0};
    if (state == LANE_READY)
      ffi_call((ffi_cif *)&foreign->interface, FFI_FN(foreign->symbol), &returned, frame.values);
    if (!result->array && result->whole)
      wholes[first] = (int)returned.whole;
    else if (!result->array)
      reals[first] = returned.real;
    for (size_t element = 0; element < result->count; element++)
      results[element][lane] = state == LANE_MISSING ? NAN
                               : result->whole       ? wholes[first + element]
                                                     : reals[first + element];
  }
  return lanes;
}
