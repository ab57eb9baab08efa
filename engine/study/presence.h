/* Which runners of a study are alive.
 *
 * A runner holds a lock on a file of its own beside the database. The system drops the lock however the runner ends,
 * and unlike a process number it means the same on every host. */
#pragma once

#include <tidings/error.h>

typedef struct TdPresence TdPresence;

/* With a NULL database there is no file, and no other runner. */
TdPresence *td_presence_new(const char *database, GError **error);
void td_presence_free(TdPresence *presence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdPresence, td_presence_free)

const char *td_presence_name(const TdPresence *presence);

/* Removes the file of a runner that is found dead. */
bool td_presence_is_alive(const TdPresence *presence, const char *name);
