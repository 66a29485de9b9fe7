/* Marks the parts of a C or C++ program that `fg-record --paused` should record.
 *
 *     fg_record_start();
 *     work();
 *     fg_record_stop();
 *
 * Regions may nest and may overlap between threads: all threads are sampled while any region is
 * open. Each call waits for the recorder, so mark regions of a millisecond or more.
 *
 * Under `fg-record --heap`, fg_record_snapshot() writes what is live now to a file of its own, and
 * returns once that is there.
 *
 * Outside fg-record, a call only looks at the environment. There is nothing to link: copy this file
 * if you like. MIT licence.
 */
#ifndef FGKIT_RECORD_H
#define FGKIT_RECORD_H

#ifdef __linux__

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Connects to the recorder's socket for `request`, which it closes once it has acted. */
static inline void fg_record_request(char request) {
  const char* name = getenv("FGKIT_REGIONS");
  const size_t size = name ? strlen(name) : 0;
  const int saved_errno = errno;
  struct sockaddr_un address;
  int fd;
  if (size == 0 || size + 2 > sizeof address.sun_path) return;

  memset(&address, 0, sizeof address);
  address.sun_family = AF_UNIX;
  memcpy(address.sun_path + 1, name, size);
  address.sun_path[size + 1] = request;
  fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd >= 0) {
    if (connect(fd, (struct sockaddr*)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size + 2)) == 0) {
      while (read(fd, &request, 1) < 0 && errno == EINTR) {
      }
    }
    close(fd);
  }
  errno = saved_errno;
}

#else
static inline void fg_record_request(char request) { (void)request; }
#endif

static inline void fg_record_start(void) { fg_record_request('+'); }
static inline void fg_record_stop(void) { fg_record_request('-'); }
static inline void fg_record_snapshot(void) { fg_record_request('!'); }

#endif
