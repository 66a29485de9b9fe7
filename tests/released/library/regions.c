/* Outside fg-record, marking a region does nothing, and leaves errno alone. */
#ifdef BY_TARGET
#include "record.h"
#else
#include <fgkit/record.h>
#endif

#include <errno.h>
#include <stdio.h>

int main(void) {
  void (*const start)(void) = fg_record_start;
  void (*const stop)(void) = fg_record_stop;
  errno = EDOM;
  start();
  stop();
  if (errno == EDOM) return 0;
  fputs("record.h changed errno\n", stderr);
  return 1;
}
