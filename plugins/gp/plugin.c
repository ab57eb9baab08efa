#include "plugins/gp/gp.h"

TD_PLUGIN(&gp_type.descriptor);
