#include "language/instruction.h"

#include <float.h>
#include <math.h>
#include <tidings/vector.h>

#define EACH_LANE for (size_t lane = 0; lane < lanes; lane++)

static double load_cell(const TdArray *array, double row, double column) {
  if (!(row >= 1 && row <= array->rows && column >= 0 && column < array->width) || row != floor(row))
    return NAN;
  size_t index = (size_t)row - 1;
  if (index >= array->dropped)
    return array->values[(index - array->dropped) * array->width + (size_t)column];
  return index < array->head_rows ? array->head[index * array->width + (size_t)column] : NAN;
}

static void load_rows(const TdInstruction *instruction, gint64 first, size_t lanes, double *restrict result) {
  const TdArray *array = instruction->array;
  gint64 row = first + instruction->shift;
  if (row <= (gint64)array->dropped || row + (gint64)lanes - 1 > (gint64)array->rows) {
    EACH_LANE result[lane] = load_cell(array, (double)(row + (gint64)lane), (double)instruction->column);
    return;
  }
  size_t width = array->width;
  const double *cells = array->values + (row - 1 - array->dropped) * width + instruction->column;
  if (width == 1)
    EACH_LANE result[lane] = cells[lane];
  else
    EACH_LANE result[lane] = cells[lane * width];
}

static const TdRegister *chosen_option(const TdInstruction *instruction, size_t lane) {
  double selector = instruction->left.values[lane];
  bool valid = selector >= 0 && selector < instruction->option_count && selector == floor(selector);
  return valid ? &instruction->options[(size_t)selector] : NULL;
}

TD_INLINE void compute(int operation, size_t lanes, const double *left, const double *right, double *restrict result) {
  switch (operation) {
  case TD_OP_ADD:
    EACH_LANE result[lane] = left[lane] + right[lane];
    break;
  case TD_OP_SUBTRACT:
    EACH_LANE result[lane] = left[lane] - right[lane];
    break;
  case TD_OP_MULTIPLY:
    EACH_LANE result[lane] = left[lane] * right[lane];
    break;
  case TD_OP_DIVIDE:
    EACH_LANE result[lane] = left[lane] / right[lane];
    break;
  case TD_OP_EQUALS:
    EACH_LANE result[lane] = left[lane] == right[lane];
    break;
  case TD_OP_NEGATE:
    EACH_LANE result[lane] = -left[lane];
    break;
  case TD_OP_SQRT:
    EACH_LANE result[lane] = sqrt(left[lane]);
    break;
  case TD_OP_EXP:
    td_vector_exp(lanes, left, result);
    break;
  case TD_OP_LOG:
    td_vector_log(lanes, left, result);
    break;
  case TD_OP_SIN:
    td_vector_sin(lanes, left, result);
    break;
  case TD_OP_COS:
    td_vector_cos(lanes, left, result);
    break;
  default:
    EACH_LANE result[lane] = td_operation_apply(operation, left[lane], right[lane]);
  }
}

TD_INLINE bool forward_lanes(const TdInstruction *instructions, size_t count, TdRun *run, size_t lanes,
                             GError **error) {
  for (const TdInstruction *instruction = instructions; count--; instruction++) {
    double *restrict result = instruction->result.values;
    const double *left = instruction->left.values;
    const double *right = instruction->right.values;
    switch (instruction->operation) {
    case TD_OP_INPUT:
      result[0] = run->inputs[instruction->input];
      break;
    case TD_OP_INDEX:
      EACH_LANE result[lane] = (double)(run->first + (gint64)lane);
      break;
    case TD_OP_BROADCAST:
      for (size_t lane = 0; lane < TD_LANES; lane++)
        result[lane] = left[0];
      break;
    case TD_OP_LOAD_ROWS:
      load_rows(instruction, run->first, lanes, result);
      break;
    case TD_OP_LOAD:
      EACH_LANE result[lane] = load_cell(instruction->array, left[lane], right[lane]);
      break;
    case TD_OP_CHOOSE:
      EACH_LANE {
        const TdRegister *option = chosen_option(instruction, lane);
        result[lane] = option ? td_register_get(option, lane) : NAN;
      }
      break;
    case TD_OP_CALL: {
      const TdCall *call = instruction->call;
      if (!call->function->evaluate(call->function, lanes, call->arguments, call->results, error, &run->failed_lane))
        return false;
      break;
    }
    default:
      compute(instruction->operation, lanes, left, right, result);
    }
  }
  return true;
}

/* One lane, as in a stream, gets its own copy without the loops. */
static bool forward(const TdInstruction *instructions, size_t count, TdRun *run, GError **error) {
  return run->lanes == 1 ? forward_lanes(instructions, count, run, 1, error)
                         : forward_lanes(instructions, count, run, run->lanes, error);
}

/* Adds the derivative of the results, weighted by their adjoints, along one argument by central differences. */
static void differentiate_argument(const TdCall *call, size_t argument, size_t lanes) {
  double *values = call->arguments[argument];
  double centre[TD_LANES];
  memcpy(centre, values, lanes * sizeof(double));
  double moved[TD_LANES];
  call->arguments[argument] = moved;
  for (int sign = -1; sign <= 1; sign += 2) {
    size_t failed_lane;
    EACH_LANE moved[lane] = centre[lane] + sign * cbrt(DBL_EPSILON) * (centre[lane] == 0 ? 1 : fabs(centre[lane]));
    bool valid = call->function->evaluate(call->function, lanes, call->arguments, call->results, NULL, &failed_lane);
    for (size_t result = 0; result < call->function->result_count; result++)
      EACH_LANE {
        double adjoint = call->result_adjoints[result][lane];
        double slope = valid ? call->results[result][lane] / (2 * (moved[lane] - centre[lane])) : NAN;
        call->argument_adjoints[argument][lane] += adjoint == 0 ? 0 : adjoint * slope;
      }
  }
  call->arguments[argument] = values;
}

static void reverse_call(const TdCall *call, size_t lanes) {
  const TdFunction *function = call->function;
  if (function->adjoint) {
    function->adjoint(function, lanes, call->arguments, call->results, call->argument_adjoints, call->result_adjoints);
    return;
  }
  for (size_t argument = 0; argument < call->argument_count; argument++)
    differentiate_argument(call, argument, lanes);
  size_t failed_lane;
  function->evaluate(function, lanes, call->arguments, call->results, NULL, &failed_lane);
}

/* A lane whose adjoint is 0 adds nothing even where its values are NaN, as they are beside a missing cell. */
#define PROPAGATE(operand, derivative)                                                                                 \
  if (instruction->operand.adjoints)                                                                                   \
    EACH_LANE {                                                                                                        \
      double change = adjoint[lane] * (derivative);                                                                    \
      instruction->operand.adjoints[lane] += adjoint[lane] == 0 ? 0 : change;                                          \
    }

static void reverse_arithmetic(const TdInstruction *instruction, size_t lanes) {
  const double *restrict adjoint = instruction->result.adjoints;
  const double *restrict result = instruction->result.values;
  const double *restrict left = instruction->left.values;
  const double *restrict right = instruction->right.values;
  switch (instruction->operation) {
  case TD_OP_ADD:
  case TD_OP_SUBTRACT:
    PROPAGATE(left, 1)
    PROPAGATE(right, instruction->operation == TD_OP_ADD ? 1 : -1)
    break;
  case TD_OP_MULTIPLY:
    PROPAGATE(left, right[lane])
    PROPAGATE(right, left[lane])
    break;
  case TD_OP_DIVIDE:
    PROPAGATE(left, 1 / right[lane])
    PROPAGATE(right, -result[lane] / right[lane])
    break;
  case TD_OP_POWER:
    PROPAGATE(left, right[lane] * pow(left[lane], right[lane] - 1))
    PROPAGATE(right, result[lane] == 0 ? 0 : result[lane] * log(left[lane]))
    break;
  case TD_OP_NEGATE:
    PROPAGATE(left, -1)
    break;
  case TD_OP_EXP:
    PROPAGATE(left, result[lane])
    break;
  case TD_OP_LOG:
    PROPAGATE(left, 1 / left[lane])
    break;
  case TD_OP_SQRT:
    PROPAGATE(left, 0.5 / result[lane])
    break;
  case TD_OP_SIN:
    PROPAGATE(left, cos(left[lane]))
    break;
  case TD_OP_COS:
    PROPAGATE(left, -sin(left[lane]))
    break;
  case TD_OP_TANH:
    PROPAGATE(left, 1 - result[lane] * result[lane])
    break;
  default:
    PROPAGATE(left, (left[lane] > 0) - (left[lane] < 0))
  }
}

static void reverse(const TdInstruction *instructions, size_t count, const TdRun *run) {
  size_t lanes = run->lanes;
  for (size_t index = count; index-- > 0;) {
    const TdInstruction *instruction = &instructions[index];
    if (!instruction->active)
      continue;
    const double *adjoint = instruction->result.adjoints;
    switch (instruction->operation) {
    case TD_OP_INPUT:
      run->input_adjoints[instruction->input] += adjoint[0];
      break;
    case TD_OP_BROADCAST:
      for (size_t lane = 0; lane < TD_LANES; lane++)
        instruction->left.adjoints[0] += adjoint[lane];
      break;
    case TD_OP_CHOOSE:
      EACH_LANE {
        const TdRegister *option = chosen_option(instruction, lane);
        if (option)
          td_register_add_adjoint(option, lane, adjoint[lane]);
      }
      break;
    case TD_OP_CALL:
      reverse_call(instruction->call, lanes);
      break;
    default:
      reverse_arithmetic(instruction, lanes);
    }
  }
}

const TdInterpreter TD_TARGETED(td_interpreter) = {forward, reverse};
