#include "plugins/dense_lmc/lmc.h"

TD_PLUGIN(&lmc_type.descriptor);
