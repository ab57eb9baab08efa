#include "study/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct TdPresence {
  char *database;
  char *name;
  int descriptor;
};

static char *path_of(const TdPresence *presence, const char *name) {
  return g_strconcat(presence->database, "-runner-", name, NULL);
}

TdPresence *td_presence_new(const char *database, GError **error) {
  g_autoptr(TdPresence) presence = g_new(TdPresence, 1);
  *presence = (TdPresence){database ? g_canonicalize_filename(database, NULL) : NULL, g_uuid_string_random(), -1};
  if (!database)
    return g_steal_pointer(&presence);
  g_autofree char *path = path_of(presence, presence->name);
  presence->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (presence->descriptor >= 0 && fcntl(presence->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
    return g_steal_pointer(&presence);
  td_fail(error, TD_ERROR_FAILED, "cannot make a lock file beside %s: %s", database, g_strerror(errno));
  return NULL;
}

void td_presence_free(TdPresence *presence) {
  if (!presence)
    return;
  if (presence->descriptor >= 0) {
    g_autofree char *path = path_of(presence, presence->name);
    unlink(path);
    close(presence->descriptor);
  }
  g_free(presence->database);
  g_free(presence->name);
  g_free(presence);
}

const char *td_presence_name(const TdPresence *presence) {
  return presence->name;
}

bool td_presence_is_alive(const TdPresence *presence, const char *name) {
  if (g_str_equal(name, presence->name))
    return true;
  if (!presence->database || !g_uuid_string_is_valid(name))
    return false;
  g_autofree char *path = path_of(presence, name);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno != ENOENT;
  struct flock lock = {.l_type = F_RDLCK};
  bool alive = fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
  close(descriptor);
  if (!alive)
    unlink(path);
  return alive;
}
