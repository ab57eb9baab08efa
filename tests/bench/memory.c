/* The peak memory of smoothing a million rows through the C API, beside the inputs and the outputs. */
#include "tests/bench/lmc_setup.h"

enum { LATENTS = 3, OUTPUTS = 4, ROWS = 1000000 };

int main(void) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdModel) model = td_model_load(host, "lmc", &failure);
  must(model);
  g_autoptr(TdSetup) setup = lmc_setup(model, LATENTS, OUTPUTS);
  g_autoptr(TdInference) inference = lmc_inference(setup, ROWS, OUTPUTS);
  must(td_inference_posterior(inference, "f", &(TdPosterior){0}, &failure));
  /* A row has its time, and a value, a mean and a standard deviation for each output. */
  double needed = (double)ROWS * (1 + 3 * OUTPUTS) * sizeof(double) / 1e6;
  print_row("LMC (3, 4), 1,000,000 rows: peak memory of smoothing", peak_megabytes(), "inputs and outputs", needed, 0.8,
            "MB");
  return 0;
}
