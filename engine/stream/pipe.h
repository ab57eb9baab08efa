/* What a main loop's source needs of a pipe. */
#pragma once

#include <tidings/pipe.h>

bool td_pipe_has_state(const TdPipe *pipe);

/* Makes the rows in the state outlast the machine. */
bool td_pipe_sync(TdPipe *pipe, GError **error);
