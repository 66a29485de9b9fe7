// A program to record in a root that has no library but glibc.
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void Spin(void) {
  for (unsigned long i = 0; i < 200000000; ++i) sink = i;
}

__attribute__((noinline)) static void WorkInMain(void) {
  sink = (unsigned long)malloc(1000);
  Spin();
}

static void* WorkInThread(void* unused) {
  Spin();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, WorkInThread, NULL) != 0) return 1;
  WorkInMain();
  return pthread_join(thread, NULL);
}
