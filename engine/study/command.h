/* How a trial is handed to a command, and how its answer is read. */
#pragma once

#include <tidings/study.h>

/* The command with each {name} replaced. With no trial, it only checks the names. */
char **td_command_expand(const TdSpace *space, const char *const *command, const TdTrial *trial, GError **error);

/* The line for its standard input. */
char *td_command_input(const TdSpace *space, const TdTrial *trial);

/* Reads the last line of its output. Members of a JSON object that are no outputs become `*notes`. */
bool td_command_read(const TdSpace *space, const char *line, double *outputs, char **notes, GError **error);
